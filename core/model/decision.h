#pragma once

#include "core/base/types.h"
#include "core/model/model.h"

namespace lintel {

// Refusal::kNone if the ranking's best candidate is a match, or else why not. `claimed` is
// Query::claimed. The caller applies labels and dates afterwards, to that candidate alone.
Refusal Decide(const Ranking& ranking, RecordNumber claimed);

}  // namespace lintel
