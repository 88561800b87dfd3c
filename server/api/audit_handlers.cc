#include <fmt/core.h>

#include <thread>

#include "core/access/audit_log.h"
#include "core/access/audit_summary.h"
#include "core/people/people.h"
#include "server/api/convert.h"
#include "server/api/handlers.h"

namespace lintel::rpc {
namespace {

constexpr std::chrono::milliseconds kWatchInterval(100);
constexpr std::chrono::days kLongestSummary(92);

// The core's enums have the API's numbers, from 1 to `last`.
template <typename Enum>
absl::Status ReadEnums(std::string_view name, const google::protobuf::RepeatedField<int>& given,
                       int last, std::vector<Enum>& values) {
  for (const int number : std::set(given.begin(), given.end())) {
    RETURN_IF_ERROR(CheckRange(name, number, 1, last));
    values.push_back(static_cast<Enum>(number));
  }
  return absl::OkStatus();
}

absl::StatusOr<AuditQuery> QueryFor(const Call& call, const v1::AuditFilter& given) {
  AuditFilter filter{given.gallery_id(), given.person_id(), given.token_name(), given.event_id()};
  ASSIGN_OR_RETURN(filter.start,
                   FromProto("start_time", given.has_start_time(), given.start_time()));
  ASSIGN_OR_RETURN(filter.end, FromProto("end_time", given.has_end_time(), given.end_time()));
  RETURN_IF_ERROR(ReadEnums("Each of actions", given.actions(), v1::Action_MAX, filter.actions));
  RETURN_IF_ERROR(
      ReadEnums("Each of decisions", given.decisions(), v1::Decision_MAX, filter.decisions));
  RETURN_IF_ERROR(ReadEnums("Each of reasons", given.reasons(), v1::Reason_MAX, filter.refusals));
  return Resolve(*call.engine().state(), *call.token(), filter);
}

// Flushes queued decisions first, so that the query sees them. If the store cannot take them now,
// the rest of the log can still be read.
absl::StatusOr<std::unique_ptr<Database>> ConnectToLog(Engine& engine) {
  engine.FlushAudit().IgnoreError();
  return engine.Connect();
}

// A reply with as many of `events` as fit into one message. The rest are dropped from `events`.
template <typename Response>
Response WithEvents(const Engine& engine, std::vector<AuditEvent>& events) {
  const std::shared_ptr<const State> state = engine.state();
  Response response;
  size_t bytes = 0;
  for (const AuditEvent& event : events) {
    bytes += (*response.add_events() = ToProto(*state, event)).ByteSizeLong();
    if (bytes > kMaxPageBytes) break;
  }
  events.resize(response.events_size());
  return response;
}

absl::Status SendPerson(RequestCall& call, const PersonExport& held) {
  const Person& person = held.person;
  v1::ExportPersonResponse response;
  *response.mutable_person() = ToProto(person, call.engine().ReadClock());
  for (const SourceEntry& entry : person.sources) {
    (*response.mutable_imported())[entry.source] = ToProto(person.id, entry.said);
  }
  for (const Key& hash : person.removed_photos)
    response.add_removed_photo_sha256s(ToHex(AsBytes(hash)));
  const size_t count = std::max({held.templates.size(), held.upgrade_templates.size(), size_t{1}});
  for (size_t i = 0; i < count; ++i) {
    const auto add = [&](const std::vector<Template>& templates, auto& field) {
      if (i < templates.size())
        field.Add()->mutable_values()->Add(templates[i].begin(), templates[i].end());
    };
    add(held.templates, *response.mutable_templates());
    add(held.upgrade_templates, *response.mutable_upgrade_templates());
    RETURN_IF_ERROR(call.Send(response));
    response.Clear();
  }
  return absl::OkStatus();
}

// An event may name two people, as when one's card was shown with another's face, and an export
// must name only its own. Events of store format 1 also name whoever was nearest to a stranger.
void RedactOtherPeople(RecordNumber person, std::vector<AuditEvent>& events) {
  for (AuditEvent& event : events) {
    if (event.decision == Decision::kNone) continue;
    if (event.claimed != person) event.claimed = 0;
    if (event.subject == person && LikenessOf(event) != Likeness::kFar) continue;
    event.subject = 0;
    event.score.reset();
  }
  std::erase_if(events,
                [](const AuditEvent& event) { return event.subject == 0 && event.claimed == 0; });
}

v1::DecisionCounts CountsToProto(const Outcomes& outcomes) {
  std::vector<std::pair<Refusal, int64_t>> ranked(outcomes.begin(), outcomes.end());
  std::ranges::sort(ranked, {}, [](const auto& one) { return std::pair(-one.second, one.first); });
  v1::DecisionCounts out;
  for (const auto& [refusal, count] : ranked) {
    if (refusal == Refusal::kNone) {
      out.set_admitted(count);
      continue;
    }
    out.set_refused(out.refused() + count);
    v1::ReasonCount& added = *out.add_reasons();
    added.set_reason(static_cast<v1::Reason>(refusal));
    added.set_count(count);
  }
  return out;
}

v1::SummarizeAuditEventsResponse SummaryToProto(const AuditSummary& summary) {
  v1::SummarizeAuditEventsResponse out;
  *out.mutable_total() = CountsToProto(summary.total);
  for (const auto& [name, outcomes] : summary.doors) {
    v1::DoorCounts& door = *out.add_doors();
    door.set_token_name(name);
    *door.mutable_counts() = CountsToProto(outcomes);
  }
  for (const auto& [start, outcomes] : summary.hours) {
    v1::HourCounts& hour = *out.add_hours();
    *hour.mutable_start_time() = ToProto(start);
    *hour.mutable_counts() = CountsToProto(outcomes);
  }
  for (const RefusedPerson& person : summary.often_refused) {
    v1::RefusedPerson& added = *out.add_often_refused();
    added.set_gallery_id(person.gallery_id);
    added.set_person_id(person.person_id);
    added.set_display_name(person.display_name);
    added.set_near_misses(person.near_misses);
    added.set_failed_claims(person.failed_claims);
  }
  return out;
}

}  // namespace

Result<v1::SummarizeAuditEventsResponse> SummarizeAuditEvents(
    RequestCall& call, const v1::SummarizeAuditEventsRequest& request) {
  AuditFilter filter{.gallery_id = request.only_gallery_id(), .token_name = request.token_name()};
  ASSIGN_OR_RETURN(const std::optional<Time> start,
                   FromProto("start_time", request.has_start_time(), request.start_time()));
  ASSIGN_OR_RETURN(const std::optional<Time> end,
                   FromProto("end_time", request.has_end_time(), request.end_time()));
  const Time until = end.value_or(call.engine().Now());
  const Time from = start.value_or(until - std::chrono::days(1));
  if (from > until || until - from > kLongestSummary) {
    return InvalidArgument("INVALID_FIELD",
                           fmt::format("start_time must be before end_time, by at most {} days. "
                                       "Ask for a longer time in parts.",
                                       kLongestSummary.count()));
  }
  filter.start = from;
  filter.end = until;
  ASSIGN_OR_RETURN(const auto database, ConnectToLog(call.engine()));
  const std::shared_ptr<const State> state = call.engine().state();
  ASSIGN_OR_RETURN(const AuditQuery query, Resolve(*state, *call.token(), filter));
  ASSIGN_OR_RETURN(const AuditSummary summary, Summarize(*database, *state, query));
  return SummaryToProto(summary);
}

Result<v1::ListAuditEventsResponse> ListAuditEvents(RequestCall& call,
                                                    const v1::ListAuditEventsRequest& request) {
  ASSIGN_OR_RETURN(const Page page,
                   Page::Parse("audit", request.page_size(), request.page_token()));
  ASSIGN_OR_RETURN(AuditQuery query, QueryFor(call, request.filter()));
  if (page.last != 0) query.before = page.last;
  query.limit = page.size + 1;
  ASSIGN_OR_RETURN(const auto database, ConnectToLog(call.engine()));
  ASSIGN_OR_RETURN(std::vector<AuditEvent> events, ReadAudit(*database, query));
  const size_t found = events.size();
  events.resize(std::min(found, page.size));
  auto response = WithEvents<v1::ListAuditEventsResponse>(call.engine(), events);
  if (events.size() < found) response.set_next_page_token(page.TokenAfter(events.back().sequence));
  return response;
}

absl::Status WatchAuditEvents(RequestCall& call, const v1::WatchAuditEventsRequest& request) {
  ASSIGN_OR_RETURN(AuditQuery query, QueryFor(call, request.filter()));
  ASSIGN_OR_RETURN(const auto database, ConnectToLog(call.engine()));
  ASSIGN_OR_RETURN(const AuditEvent start, EventBeforeCursor(*database, request.cursor()));
  int64_t seen = start.sequence;
  v1::WatchAuditEventsResponse response;
  response.set_cursor(CursorAfter(start));
  RETURN_IF_ERROR(call.Send(response));
  while (true) {
    RETURN_IF_ERROR(call.CheckWanted());
    ASSIGN_OR_RETURN(const Head head, ReadHead(*database));
    // Waits for new events, and for this server to apply the writes that hold their names.
    if (head.last_event == seen || head.revision > call.engine().state()->head.revision) {
      std::this_thread::sleep_for(kWatchInterval);
      continue;
    }
    // Resolved again, since a door's name may now have a new token. If that fails, as after the
    // person's erasure, the last query still holds.
    query = QueryFor(call, request.filter()).value_or(query);
    query.after = seen;
    query.before = head.last_event + 1;
    ASSIGN_OR_RETURN(std::vector<AuditEvent> events, ReadAudit(*database, query));
    if (events.empty()) {
      seen = head.last_event;
      continue;
    }
    response = WithEvents<v1::WatchAuditEventsResponse>(call.engine(), events);
    seen = events.back().sequence;
    response.set_cursor(CursorAfter(events.back()));
    RETURN_IF_ERROR(call.Send(response));
  }
}

absl::Status ExportPerson(RequestCall& call, const v1::ExportPersonRequest& request) {
  ASSIGN_OR_RETURN(const auto database, ConnectToLog(call.engine()));
  ASSIGN_OR_RETURN(const PersonExport held,
                   lintel::ExportPerson(call.engine(), call.token()->number,
                                        {request.gallery_id(), request.person_id()}));
  RETURN_IF_ERROR(SendPerson(call, held));
  for (AuditQuery query{.person = held.person.number};;) {
    ASSIGN_OR_RETURN(std::vector<AuditEvent> events, ReadAudit(*database, query));
    if (events.empty()) return absl::OkStatus();
    query.before = events.back().sequence;
    RedactOtherPeople(held.person.number, events);
    if (events.empty()) continue;
    RETURN_IF_ERROR(call.Send(WithEvents<v1::ExportPersonResponse>(call.engine(), events)));
    query.before = events.back().sequence;
  }
}

}  // namespace lintel::rpc
