#include "core/store/audit_hours.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <optional>

#include "core/store/audit_conditions.h"

namespace lintel {
namespace {

using std::chrono::hours;

constexpr int64_t kHourMicros = Duration(hours(1)).count();
// Bounds the memory that GROUP BY takes.
constexpr int64_t kEventsCountedAtOnce = 100'000;

// Truncates, as the integer division in the SQL below does.
int64_t HourOf(Time time) { return ToMicros(time) / kHourMicros; }

absl::StatusOr<std::optional<int64_t>> QueryNumber(Database& database, const std::string& sql,
                                                   const std::vector<Value>& parameters = {}) {
  std::optional<int64_t> number;
  RETURN_IF_ERROR(database.Query(sql, parameters, [&](Row row) {
    if (row[0] != Value()) number = AsInt(row[0]);
    return absl::OkStatus();
  }));
  return number;
}

}  // namespace

absl::Status CountEvents(Database& database, int64_t after, int64_t last) {
  if (after == last) return absl::OkStatus();
  static const std::string sql = fmt::format(
      "INSERT INTO audit_hours SELECT time / {}, token, gallery, action, decision, refusal,"
      " count(*), min(sequence), max(sequence) FROM audit WHERE sequence > $1 AND sequence <= $2"
      " GROUP BY 1, 2, 3, 4, 5, 6 ON CONFLICT (hour, token, gallery, action, decision, refusal)"
      " DO UPDATE SET events = audit_hours.events + excluded.events,"
      " last_sequence = excluded.last_sequence",
      kHourMicros);
  return database.Run(sql, {after, last});
}

absl::Status CountAllEvents(Database& database) {
  for (int64_t after = 0;;) {
    ASSIGN_OR_RETURN(const std::optional<int64_t> last,
                     QueryNumber(database,
                                 "SELECT max(sequence) FROM (SELECT sequence FROM audit"
                                 " WHERE sequence > $1 ORDER BY sequence LIMIT $2) AS batch",
                                 {after, kEventsCountedAtOnce}));
    if (!last) return absl::OkStatus();
    RETURN_IF_ERROR(CountEvents(database, after, *last));
    after = *last;
  }
}

absl::Status PruneCounts(Database& database) {
  return database.Run(
      "DELETE FROM audit_hours WHERE hour < coalesce((SELECT min(time) FROM audit) / $1, $2)",
      {kHourMicros, std::numeric_limits<int64_t>::max()});
}

absl::StatusOr<std::vector<SequenceRange>> RangesToRead(Database& database,
                                                        const AuditQuery& query) {
  AuditConditions conditions(query);
  if (query.start) conditions.Add("hour >=", HourOf(*query.start));
  if (query.end) conditions.Add("hour <=", HourOf(*query.end));
  if (query.before) conditions.Add("first_sequence <", *query.before);
  std::vector<SequenceRange> ranges;
  const auto add = [&](Row row) {
    const SequenceRange range{AsInt(row[0]), AsInt(row[1])};
    // Hours overlap in the log if events were queued, or if clocks differ.
    if (ranges.empty() || range.last < ranges.back().first) ranges.push_back(range);
    ranges.back().first = std::min(ranges.back().first, range.first);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(database.Query(fmt::format("SELECT min(first_sequence), max(last_sequence)"
                                             " FROM audit_hours WHERE {} GROUP BY hour"
                                             " ORDER BY 2 DESC",
                                             conditions.sql()),
                                 conditions.parameters(), add));
  return ranges;
}

absl::Status VisitDecisionCounts(Database& database, const AuditQuery& query,
                                 const std::function<void(const DecisionCount&)>& visit) {
  const auto read = [&](const std::string& select, const std::string& column, int64_t from,
                        int64_t to) {
    AuditConditions conditions(query);
    conditions.Add(column + " >=", from);
    conditions.Add(column + " <", to);
    return database.Query(fmt::format("{} WHERE decision > 0 AND {}", select, conditions.sql()),
                          conditions.parameters(), [&](Row row) {
                            visit({Time(hours(AsInt(row[0]))), AsInt(row[1]),
                                   static_cast<Refusal>(AsInt(row[2])), AsInt(row[3])});
                            return absl::OkStatus();
                          });
  };
  const auto read_events = [&](Time from, Time to) {
    return read(
        fmt::format("SELECT time / {}, token, refusal, CAST(1 AS BIGINT) FROM audit", kHourMicros),
        "time", ToMicros(from), ToMicros(to));
  };
  // Whole hours are read from the counts, and partial hours from the events. The oldest hour is
  // partial too, because its counts may include events that have been pruned.
  ASSIGN_OR_RETURN(const std::optional<int64_t> oldest,
                   QueryNumber(database, "SELECT min(time) FROM audit"));
  if (!oldest) return absl::OkStatus();
  const Time start = std::max(query.start.value(), FromMicros(*oldest));
  const Time end = query.end.value();
  const Time whole_from = std::chrono::ceil<hours>(start);
  const Time whole_to = std::chrono::floor<hours>(end);
  if (whole_from >= whole_to) return read_events(start, end);
  RETURN_IF_ERROR(read_events(start, whole_from));
  RETURN_IF_ERROR(read("SELECT hour, token, refusal, events FROM audit_hours", "hour",
                       HourOf(whole_from), HourOf(whole_to)));
  return read_events(whole_to, end);
}

}  // namespace lintel
