#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <vector>

#include "client/cli/import/roster.h"
#include "client/cli/session.h"

namespace lintel::cli {

struct ImportOptions {
  bool sync = false;
  // Sync although it expires most of the gallery.
  bool force = false;
  bool dry_run = false;
  int jobs = 4;
};

// What happened to one person, or in a dry run what would.
struct PersonReport {
  enum class Change { kNone, kEnrolled, kUpdated, kExpired };

  std::string id;
  Change change = Change::kNone;
  int photos_added = 0;
  Details before = {};
  Details after = {};
  std::vector<Failure> failures = {};
};

struct ImportReport {
  // Those who are listed, in their order, and then those who are absent.
  std::vector<PersonReport> people;
  // Why the import, or only its sync, was left undone.
  absl::Status unfinished;
};

// Brings the session's gallery in line with a roster. `progress` is called by one thread at a time.
absl::StatusOr<ImportReport> Import(const Session& session, const Roster& roster,
                                    const ImportOptions& options,
                                    const std::function<void(size_t done, size_t total)>& progress);

}  // namespace lintel::cli
