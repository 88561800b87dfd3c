#include "core/store/audit_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/base/bytes.h"
#include "core/store/audit_conditions.h"
#include "core/store/audit_hours.h"
#include "core/store/crypto.h"

namespace lintel {
namespace {

Value OrNull(std::optional<double> real) { return real ? Value(*real) : Value(); }

std::optional<double> RealOrNothing(const Value& value) {
  const auto* real = std::get_if<double>(&value);
  return real != nullptr ? std::optional(*real) : std::nullopt;
}

AuditEvent EventFromRow(Row row) {
  return {.sequence = AsInt(row[0]),
          .id = AsInt(row[1]),
          .time = FromMicros(AsInt(row[2])),
          .action = static_cast<Action>(AsInt(row[3])),
          .token = AsInt(row[4]),
          .gallery = AsInt(row[5]),
          .subject = AsInt(row[6]),
          .claimed = AsInt(row[7]),
          .revision = AsInt(row[8]),
          .decision = static_cast<Decision>(AsInt(row[9])),
          .refusal = static_cast<Refusal>(AsInt(row[10])),
          .liveness = static_cast<LivenessCheck>(AsInt(row[11])),
          .score = RealOrNothing(row[12]),
          .threshold = RealOrNothing(row[13]),
          .subject_created = TimeOrNothing(row[14]),
          .details = std::string(AsBlob(row[15]))};
}

// Adds to `events`, up to the query's limit.
absl::Status ReadEvents(Database& database, const AuditQuery& query,
                        std::optional<SequenceRange> range, std::vector<AuditEvent>& events) {
  AuditConditions conditions(query);
  if (query.id) conditions.Add("id =", *query.id);
  if (query.person) conditions.AddPerson(*query.person);
  // A unary plus stops the query planner from using a column's index. With the index on time, it
  // would have to sort all matches by sequence.
  if (query.start) conditions.Add("+time >=", ToMicros(*query.start));
  if (query.end) conditions.Add("+time <", ToMicros(*query.end));
  const std::string sequence = query.person && !query.after ? "+sequence" : "sequence";
  if (query.after) conditions.Add(sequence + " >", *query.after);
  if (range) conditions.Add(sequence + " >=", range->first);
  // The two upper bounds are merged, because the planner might start its scan at the looser one.
  int64_t last = query.before ? *query.before - 1 : std::numeric_limits<int64_t>::max();
  if (range) last = std::min(last, range->last);
  conditions.Add(sequence + " <=", last);
  std::vector<Value> parameters = conditions.parameters();
  parameters.emplace_back(static_cast<int64_t>(query.limit - events.size()));
  const std::string sql =
      fmt::format("SELECT * FROM audit WHERE {} ORDER BY {} {} LIMIT ${}", conditions.sql(),
                  sequence, query.after ? "ASC" : "DESC", parameters.size());
  return database.Query(sql, parameters, [&](Row row) {
    if (row.size() != kAuditTable.columns) return StoreDamaged("the audit table has changed");
    events.push_back(EventFromRow(row));
    return absl::OkStatus();
  });
}

}  // namespace

int64_t NewEventId() { return ByteReader(RandomBytes(sizeof(int64_t))).Int(); }

absl::Status AppendAudit(Database& database, Head& head, const AuditEvent& event) {
  // A commit that reported failure may have succeeded, so its retry can repeat an event.
  return database.Run(
      InsertInto(kAuditTable) + " ON CONFLICT (id) DO NOTHING",
      {++head.last_event, event.id, ToMicros(event.time), static_cast<int64_t>(event.action),
       event.token, event.gallery, event.subject, event.claimed, event.revision,
       static_cast<int64_t>(event.decision), static_cast<int64_t>(event.refusal),
       static_cast<int64_t>(event.liveness), OrNull(event.score), OrNull(event.threshold),
       TimeOrNull(event.subject_created),
       event.details.empty() ? Value() : std::string_view(event.details)});
}

absl::StatusOr<std::vector<AuditEvent>> ReadAudit(Database& database, const AuditQuery& query) {
  std::vector<AuditEvent> events;
  const bool filtered = query.tokens || query.galleries || !query.actions.empty() ||
                        !query.decisions.empty() || !query.refusals.empty() || query.start ||
                        query.end;
  // Ids and people are indexed, and a follower reads each event only once, so these queries do not
  // need audit_hours.
  if (!filtered || query.id || query.person || query.after) {
    RETURN_IF_ERROR(ReadEvents(database, query, std::nullopt, events));
    return events;
  }
  ASSIGN_OR_RETURN(const std::vector<SequenceRange> ranges, RangesToRead(database, query));
  for (const SequenceRange& range : ranges) {
    if (events.size() == query.limit) break;
    RETURN_IF_ERROR(ReadEvents(database, query, range, events));
  }
  return events;
}

absl::Status VisitMisses(Database& database, const AuditQuery& query,
                         const std::function<void(const AuditEvent&)>& visit) {
  AuditConditions conditions({.tokens = query.tokens, .galleries = query.galleries});
  if (query.start) conditions.Add("time >=", ToMicros(*query.start));
  if (query.end) conditions.Add("time <", ToMicros(*query.end));
  const std::string sql =
      fmt::format("SELECT gallery, subject, claimed, score, threshold FROM audit WHERE {} AND {}",
                  kIsMiss, conditions.sql());
  return database.Query(sql, conditions.parameters(), [&](Row row) {
    visit({.gallery = AsInt(row[0]),
           .subject = AsInt(row[1]),
           .claimed = AsInt(row[2]),
           .score = RealOrNothing(row[3]),
           .threshold = RealOrNothing(row[4])});
    return absl::OkStatus();
  });
}

}  // namespace lintel
