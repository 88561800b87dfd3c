#include <map>

#include "core/access/door_hours.h"
#include "core/access/doors.h"
#include "server/api/convert.h"
#include "server/api/handlers.h"

namespace lintel::rpc {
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

}  // namespace lintel::rpc
