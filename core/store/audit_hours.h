#pragma once

#include <functional>
#include <vector>

#include "core/store/audit_table.h"

// The table `audit_hours` counts the events of each hour by token, gallery, action and outcome, and
// knows where in the log they lie. It is what keeps summaries and rare filters from reading the
// whole log. It derives from `audit` alone, names no person, and is not in a backup.
namespace lintel {

// Counts the events whose sequence is past `after`, up to `last`. Once for each event, in the
// transaction that appends it.
absl::Status CountEvents(Database& database, int64_t after, int64_t last);
// Fills the empty table from the whole log.
absl::Status CountAllEvents(Database& database);
// Drops the hours before the oldest event that is left.
absl::Status PruneCounts(Database& database);

struct SequenceRange {
  int64_t first = 0, last = 0;
};
// Stretches of the log, newest first and apart, outside which no event fits the query.
absl::StatusOr<std::vector<SequenceRange>> RangesToRead(Database& database,
                                                        const AuditQuery& query);

struct DecisionCount {
  Time hour;  // Its start.
  RecordNumber token = 0;
  Refusal refusal = Refusal::kNone;
  int64_t count = 0;
};
// Visits counts that add up to the decisions of the query's tokens and galleries, from its start to
// its end, which must both be set. Inside a transaction.
absl::Status VisitDecisionCounts(Database& database, const AuditQuery& query,
                                 const std::function<void(const DecisionCount&)>& visit);

}  // namespace lintel
