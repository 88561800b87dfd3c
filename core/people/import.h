#pragma once

#include <functional>
#include <vector>

#include "core/people/import_plan.h"
#include "core/site/engine.h"

namespace lintel {

struct ImportSummary {
  int64_t revision = 0;
  absl::Status problem;  // Why all of the run, or its expiries, were held back.
};

// Takes outcomes a batch at a time, once they are stored. An error ends the import.
using ImportReporter = std::function<absl::Status(const std::vector<ImportOutcome>&)>;

// Writes 100 people at a time, so that a suspension never waits long behind it. Each write plans
// its people again, and so respects what an operator has done meanwhile. An interrupted import
// keeps the batches that it has written.
absl::StatusOr<ImportSummary> ImportPeople(Engine& engine, RecordNumber token, ImportRun run,
                                           const ImportReporter& report);

}  // namespace lintel
