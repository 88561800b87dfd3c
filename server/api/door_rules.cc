#include "server/api/door_rules.h"

#include <algorithm>

#include "core/access/door_hours.h"
#include "core/access/doors.h"
#include "server/api/convert.h"
#include "server/api/handlers.h"

namespace lintel {
namespace {

v1::Door DoorToProto(const Token& door, const ClockReading& clock) {
  static const std::map<Refusal, v1::DoorState> states = {
      {Refusal::kNone, v1::DOOR_STATE_ADMITTING},
      {Refusal::kLockedDown, v1::DOOR_STATE_LOCKED_DOWN},
      {Refusal::kClosedToday, v1::DOOR_STATE_CLOSED_TODAY},
      {Refusal::kOutsideHours, v1::DOOR_STATE_OUTSIDE_HOURS}};
  v1::Door out;
  out.set_name(door.name);
  *out.mutable_rules() = ToProto(RulesOf(door));
  out.set_state(states.at(WhyClosed(door.rules, clock)));
  if (const absl::StatusOr<absl::TimeZone> zone = TimeZoneOf(door.rules); zone.ok()) {
    out.set_time_zone(absl::FormatTime("%Z", absl::FromUnixMicros(ToMicros(clock.now())), *zone));
  }
  return out;
}

void CopyRules(const std::set<std::string>& fields, const DoorRules& from, DoorRules& to) {
  if (fields.contains("allow")) to.allow = from.allow;
  if (fields.contains("hours")) to.hours = from.hours;
  if (fields.contains("closed_dates")) to.closed_dates = from.closed_dates;
  if (fields.contains("time_zone")) to.time_zone = from.time_zone;
  if (fields.contains("lockdown")) to.lockdown = from.lockdown;
  if (fields.contains("min_face_height")) to.min_face_height = from.min_face_height;
  if (fields.contains("zone")) to.zone = from.zone;
  if (fields.contains("reveal_cards")) to.reveal_cards = from.reveal_cards;
  if (fields.contains("hold_refused_minutes")) to.hold_refused_minutes = from.hold_refused_minutes;
}

}  // namespace

DoorRules FromProto(const v1::DoorRules& given) {
  DoorRules rules{.closed_dates = {given.closed_dates().begin(), given.closed_dates().end()},
                  .time_zone = given.time_zone(),
                  .lockdown = given.lockdown(),
                  .reveal_cards = given.reveal_cards(),
                  .hold_refused_minutes = given.hold_refused_minutes()};
  std::ranges::sort(rules.closed_dates);
  for (const v1::LabelSet& set : given.allow()) rules.allow.push_back(FromProto(set.labels()));
  for (const v1::WeeklyHours& hours : given.hours()) {
    rules.hours.push_back(
        {{hours.days().begin(), hours.days().end()}, hours.start_minute(), hours.end_minute()});
  }
  if (given.min_face_height() != 0) rules.min_face_height = given.min_face_height();
  if (const v1::Zone& zone = given.zone(); given.has_zone()) {
    rules.zone = {zone.left(), zone.top(), zone.right(), zone.bottom()};
  }
  return rules;
}

v1::DoorRules ToProto(const DoorRules& rules) {
  v1::DoorRules out;
  for (const Labels& labels : rules.allow) ToProto(labels, *out.add_allow()->mutable_labels());
  for (const WeeklyHours& hours : rules.hours) {
    v1::WeeklyHours& added = *out.add_hours();
    added.mutable_days()->Add(hours.days.begin(), hours.days.end());
    added.set_start_minute(hours.start_minute);
    added.set_end_minute(hours.end_minute);
  }
  out.mutable_closed_dates()->Add(rules.closed_dates.begin(), rules.closed_dates.end());
  out.set_time_zone(rules.time_zone);
  out.set_lockdown(rules.lockdown);
  out.set_min_face_height(rules.min_face_height);
  v1::Zone& zone = *out.mutable_zone();
  zone.set_left(rules.zone.left);
  zone.set_top(rules.zone.top);
  zone.set_right(rules.zone.right);
  zone.set_bottom(rules.zone.bottom);
  out.set_reveal_cards(rules.reveal_cards);
  out.set_hold_refused_minutes(rules.hold_refused_minutes);
  return out;
}

namespace rpc {

Result<v1::ListDoorsResponse> ListDoors(RequestCall& call, const v1::ListDoorsRequest& request) {
  const Token& caller = *call.token();
  const bool own_only = caller.role == Role::kDoor;
  if (!own_only && !caller.gallery_ids.empty()) {
    return PermissionDenied("GALLERY_FORBIDDEN",
                            "ListDoors concerns the whole server. Use a token that is not bound to "
                            "galleries.");
  }
  const std::shared_ptr<const State> state = call.engine().state();
  const ClockReading clock = call.engine().ReadClock();
  LastCalls& last_calls = call.runtime().last_calls;
  if (own_only) last_calls.Note(caller.number, clock.now());
  std::map<RecordNumber, int> cameras = call.runtime().streams.CountCameras();
  return ListPage<v1::ListDoorsResponse>(
      *state, "doors", state->tokens, request, [&](auto& response, const auto& token) -> size_t {
        if (!IsDoor(*token) || (own_only && token->number != caller.number)) return 0;
        v1::Door& door = *response.add_doors() = DoorToProto(*token, clock);
        if (const std::optional<Time> time = last_calls.Of(token->number)) {
          *door.mutable_last_call_time() = ToProto(*time);
        }
        door.set_open_streams(cameras[token->number]);
        return door.ByteSizeLong();
      });
}

Result<v1::UpdateDoorsResponse> UpdateDoors(RequestCall& call,
                                            const v1::UpdateDoorsRequest& request) {
  if (request.names().empty() != request.all_doors()) {
    return InvalidArgument("INVALID_FIELD", "Give either the doors' names or all_doors.");
  }
  ASSIGN_OR_RETURN(
      const std::set<std::string> fields,
      FieldsToUpdate(request.update_mask(), request.rules(),
                     {"allow", "hours", "closed_dates", "time_zone", "lockdown", "min_face_height",
                      "zone", "reveal_cards", "hold_refused_minutes"}));
  const DoorRules given = FromProto(request.rules());
  ASSIGN_OR_RETURN(const Receipt receipt,
                   lintel::UpdateDoors(call.engine(), call.CallerOf(request),
                                       {request.names().begin(), request.names().end()},
                                       [&](DoorRules& rules) { CopyRules(fields, given, rules); }));
  call.runtime().refused_frames.Sweep();
  v1::UpdateDoorsResponse response;
  response.set_revision(receipt.revision);
  response.set_doors(static_cast<int>(receipt.Value(0)));
  return response;
}

}  // namespace rpc
}  // namespace lintel
