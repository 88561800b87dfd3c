#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/site/state.h"
#include "core/store/audit_table.h"

namespace lintel {

// How many decisions had each outcome. Refusal::kNone is a match.
using Outcomes = std::map<Refusal, int64_t>;

struct RefusedPerson {
  std::string gallery_id, person_id, display_name;
  int64_t near_misses = 0;
  int64_t failed_claims = 0;
};

struct AuditSummary {
  Outcomes total;
  std::map<std::string, Outcomes> doors;  // By their tokens' name.
  std::map<Time, Outcomes> hours;         // By their start.
  std::vector<RefusedPerson> often_refused;
};

// Of the query's tokens and galleries, from its start to its end, which must both be set. People
// who are not in `state` are left out.
absl::StatusOr<AuditSummary> Summarize(Database& database, const State& state,
                                       const AuditQuery& query);

}  // namespace lintel
