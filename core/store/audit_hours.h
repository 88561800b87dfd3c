#pragma once

#include <functional>
#include <vector>

#include "core/store/audit_table.h"

// The table `audit_hours` counts each hour's events by token, gallery, action and outcome, and
// holds their first and last sequence numbers. It saves summaries and selective filters from
// reading the whole log. It derives from `audit` alone, names no person, and is not in a backup.
namespace lintel {

// Adds the events with after < sequence <= last to the counts. Call it exactly once for each event,
// in the transaction that appends the event.
absl::Status CountEvents(Database& database, int64_t after, int64_t last);
// Fills the empty table from the whole log.
absl::Status CountAllEvents(Database& database);
// Drops the hours before the oldest event that is left.
absl::Status PruneCounts(Database& database);

struct SequenceRange {
  int64_t first = 0, last = 0;
};
// Disjoint ranges, newest first, that hold every event which can match the query.
absl::StatusOr<std::vector<SequenceRange>> RangesToRead(Database& database,
                                                        const AuditQuery& query);

struct DecisionCount {
  Time hour;  // The start of the hour.
  RecordNumber token = 0;
  Refusal refusal = Refusal::kNone;
  int64_t count = 0;
};
// Visits counts that sum to the decisions of the query's tokens and galleries, between its start
// and end, which must both be set. An hour may be visited many times. Call it in a transaction.
absl::Status VisitDecisionCounts(Database& database, const AuditQuery& query,
                                 const std::function<void(const DecisionCount&)>& visit);

}  // namespace lintel
