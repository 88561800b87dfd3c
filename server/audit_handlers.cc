#include <thread>

#include "core/engine/audit_log.h"
#include "core/engine/people.h"
#include "server/convert.h"
#include "server/handlers.h"

namespace lintel::rpc {
namespace {

constexpr std::chrono::milliseconds kWatchInterval(100);

absl::StatusOr<AuditQuery> QueryFor(const Call& call, const v1::AuditFilter& given) {
  AuditFilter filter{given.gallery_id(), given.person_id(), given.token_name(), given.event_id()};
  ASSIGN_OR_RETURN(filter.start,
                   FromProto("start_time", given.has_start_time(), given.start_time()));
  ASSIGN_OR_RETURN(filter.end, FromProto("end_time", given.has_end_time(), given.end_time()));
  return Resolve(*call.engine().state(), *call.token(), filter);
}

// A connection that sees every decision made so far, unless the store cannot take them now.
absl::StatusOr<std::unique_ptr<Database>> ConnectToLog(Engine& engine) {
  engine.FlushAudit().IgnoreError();
  return engine.Connect();
}

template <typename Response>
Response WithEvents(const Engine& engine, const std::vector<AuditEvent>& events) {
  const std::shared_ptr<const State> state = engine.state();
  Response response;
  for (const AuditEvent& event : events) *response.add_events() = ToProto(*state, event);
  return response;
}

}  // namespace

Result<v1::ListAuditEventsResponse> ListAuditEvents(RequestCall& call,
                                                    const v1::ListAuditEventsRequest& request) {
  ASSIGN_OR_RETURN(const Page page,
                   Page::Parse("audit", request.page_size(), request.page_token()));
  ASSIGN_OR_RETURN(AuditQuery query, QueryFor(call, request.filter()));
  if (page.last != 0) query.before = page.last;
  query.limit = page.size + 1;
  ASSIGN_OR_RETURN(const auto database, ConnectToLog(call.engine()));
  ASSIGN_OR_RETURN(std::vector<AuditEvent> events, ReadAudit(*database, query));
  const bool more = events.size() > page.size;
  if (more) events.pop_back();
  auto response = WithEvents<v1::ListAuditEventsResponse>(call.engine(), events);
  if (more) response.set_next_page_token(page.TokenAfter(events.back().sequence));
  return response;
}

absl::Status WatchAuditEvents(RequestCall& call, const v1::WatchAuditEventsRequest& request) {
  ASSIGN_OR_RETURN(AuditQuery query, QueryFor(call, request.filter()));
  ASSIGN_OR_RETURN(const auto database, ConnectToLog(call.engine()));
  ASSIGN_OR_RETURN(Head head, ReadHead(*database));
  int64_t seen = head.last_event;
  RETURN_IF_ERROR(call.Send(v1::WatchAuditEventsResponse()));
  while (true) {
    RETURN_IF_ERROR(call.CheckWanted());
    ASSIGN_OR_RETURN(head, ReadHead(*database));
    // An event must not be read before the state that has the names in it.
    if (head.last_event == seen || head.revision > call.engine().state()->head.revision) {
      std::this_thread::sleep_for(kWatchInterval);
      continue;
    }
    // Afresh, since a door may get a new token and a gallery may be swapped.
    // Whoever has been erased keeps their number.
    query = QueryFor(call, request.filter()).value_or(query);
    query.after = seen;
    query.before = head.last_event + 1;
    ASSIGN_OR_RETURN(const std::vector<AuditEvent> events, ReadAudit(*database, query));
    seen = events.size() == query.limit ? events.back().sequence : head.last_event;
    if (events.empty()) continue;
    RETURN_IF_ERROR(call.Send(WithEvents<v1::WatchAuditEventsResponse>(call.engine(), events)));
  }
}

absl::Status ExportPerson(RequestCall& call, const v1::ExportPersonRequest& request) {
  ASSIGN_OR_RETURN(const auto database, ConnectToLog(call.engine()));
  ASSIGN_OR_RETURN(const PersonRecord record,
                   lintel::ExportPerson(call.engine(), call.token()->number, request.gallery_id(),
                                        request.person_id()));
  v1::ExportPersonResponse response;
  *response.mutable_person() = ToProto(record.person);
  for (const Template& values : record.templates) {
    response.add_templates()->mutable_values()->Add(values.begin(), values.end());
    RETURN_IF_ERROR(call.Send(response));
    response.Clear();
  }
  for (AuditQuery query{.person = record.person.number};;) {
    ASSIGN_OR_RETURN(std::vector<AuditEvent> events, ReadAudit(*database, query));
    if (events.empty()) return absl::OkStatus();
    // One person's card with another's face is about both, and the export is for one.
    for (AuditEvent& event : events) {
      if (event.claimed != query.person) event.claimed = 0;
      if (event.subject == query.person) continue;
      event.subject = 0;
      event.score.reset();
    }
    RETURN_IF_ERROR(call.Send(WithEvents<v1::ExportPersonResponse>(call.engine(), events)));
    query.before = events.back().sequence;
  }
}

}  // namespace lintel::rpc
