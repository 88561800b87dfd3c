#include "core/store/audit_table.h"

#include <fmt/format.h>

#include "core/base/bytes.h"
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
          .subject_created =
              row[14] == Value() ? std::nullopt : std::optional(FromMicros(AsInt(row[14]))),
          .details = std::string(AsBlob(row[15]))};
}

}  // namespace

int64_t NewEventId() { return ByteReader(RandomBytes(sizeof(int64_t))).Int(); }

absl::Status AppendAudit(Database& database, Head& head, const AuditEvent& event) {
  // After a commit of unknown fate, the same events come again.
  return database.Run(
      InsertInto(kAuditTable) + " ON CONFLICT (id) DO NOTHING",
      {++head.last_event, event.id, ToMicros(event.time), static_cast<int64_t>(event.action),
       event.token, event.gallery, event.subject, event.claimed, event.revision,
       static_cast<int64_t>(event.decision), static_cast<int64_t>(event.refusal),
       static_cast<int64_t>(event.liveness), OrNull(event.score), OrNull(event.threshold),
       event.subject_created ? ToMicros(*event.subject_created) : Value(),
       event.details.empty() ? Value() : std::string_view(event.details)});
}

absl::StatusOr<std::vector<AuditEvent>> ReadAudit(Database& database, const AuditQuery& query) {
  std::string sql = "SELECT * FROM audit WHERE TRUE";
  std::vector<Value> parameters;
  const auto bind = [&](int64_t value) {
    parameters.emplace_back(value);
    return fmt::format("${}", parameters.size());
  };
  const auto one_of = [&](const auto& numbers) {
    std::string list;
    for (const auto number : numbers) {
      list += (list.empty() ? "" : ", ") + bind(static_cast<int64_t>(number));
    }
    return list.empty() ? "NULL" : list;
  };
  if (query.id) sql += " AND id = " + bind(*query.id);
  if (query.person)
    sql += fmt::format(" AND (subject = {0} OR claimed = {0})", bind(*query.person));
  if (query.tokens) sql += fmt::format(" AND token IN ({})", one_of(*query.tokens));
  if (query.galleries) sql += fmt::format(" AND gallery IN ({})", one_of(*query.galleries));
  if (query.action) sql += " AND action = " + bind(static_cast<int64_t>(*query.action));
  if (!query.decisions.empty())
    sql += fmt::format(" AND decision IN ({})", one_of(query.decisions));
  if (query.start) sql += " AND time >= " + bind(ToMicros(*query.start));
  if (query.end) sql += " AND time < " + bind(ToMicros(*query.end));
  if (query.after) sql += " AND sequence > " + bind(*query.after);
  if (query.before) sql += " AND sequence < " + bind(*query.before);
  sql += fmt::format(" ORDER BY sequence {} LIMIT {}", query.after ? "ASC" : "DESC", query.limit);

  std::vector<AuditEvent> events;
  RETURN_IF_ERROR(database.Query(sql, parameters, [&](Row row) {
    if (row.size() != kAuditTable.columns) return StoreDamaged("the audit table has changed");
    events.push_back(EventFromRow(row));
    return absl::OkStatus();
  }));
  return events;
}

}  // namespace lintel
