#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <vector>

#include "client/cli/import/roster.h"
#include "client/cli/session.h"

namespace lintel::cli {

// What happened to one person, or in a dry run what would.
struct PersonReport {
  v1::ImportOutcome outcome;
  int photos_added = 0;
  std::vector<Failure> failures = {};
};

struct ImportReport {
  // The roster's people in its order, and then any whom the server reports as missing from it.
  std::vector<PersonReport> people;
  bool dry_run = false;
  // Why the import stopped early or held back its expiries. OK if it did everything.
  absl::Status unfinished;
};

using ImportProgress = std::function<void(size_t done, size_t total)>;

// Sends the roster to the server, which decides what changes, and uploads the photos that it asks
// for, `jobs` at a time. `request` has the run's options and no entries. `progress` is called by
// one thread at a time.
absl::StatusOr<ImportReport> Import(const Session& session, const Roster& roster,
                                    v1::ImportPeopleRequest request, int jobs,
                                    const ImportProgress& progress);

}  // namespace lintel::cli
