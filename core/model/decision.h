#pragma once

#include "core/base/types.h"
#include "core/model/model.h"

namespace lintel {

// Why the ranking's best candidate is not a match, or Refusal::kNone if they are. `claimed` is
// the query's. Labels and dates are applied afterwards, to that candidate alone.
Refusal Decide(const Ranking& ranking, RecordNumber claimed);

}  // namespace lintel
