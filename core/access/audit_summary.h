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

// Sums up the decisions of the query's tokens and galleries, between its start and end, which must
// both be set. often_refused leaves out people who have been erased.
absl::StatusOr<AuditSummary> Summarize(Database& database, const State& state,
                                       const AuditQuery& query);

}  // namespace lintel
