#include "core/access/audit_log.h"
#include "core/access/doors.h"
#include "core/access/tokens.h"
#include "core/door/refusals.h"
#include "server/api/convert.h"
#include "server/api/handlers.h"

namespace lintel::rpc {
namespace {

v1::RefusedFrame FrameToProto(const State& state, const Gallery& gallery,
                              const RefusedFrame& frame) {
  v1::RefusedFrame out;
  out.set_event_id(FormatEventId(frame.event_id));
  *out.mutable_time() = ToProto(frame.time);
  *out.mutable_expire_time() = ToProto(frame.time + frame.held_for);
  // The frame, and so its door, may be newer than `state`.
  if (const auto* door = state.tokens.Find(frame.door)) out.set_token_name((*door)->name);
  out.set_decision(static_cast<v1::Decision>(Explain(frame.refusal).decision));
  out.set_reason(static_cast<v1::Reason>(frame.refusal));
  if (const Person* person = gallery.PersonNumbered(frame.person)) {
    out.set_person_id(person->id);
    out.set_display_name(person->details.display_name);
  }
  out.set_enrollable(frame.IsEnrollable(gallery));
  return out;
}

// The event is committed and not queued, so that no picture is shown unless the log has the
// viewing.
absl::Status AuditViewing(RequestCall& call, const RefusedFrame& frame) {
  const auto audit = [&](Edit& edit) -> absl::Status {
    RETURN_IF_ERROR(call.runtime().refused_frames.Find(frame.gallery, frame.event_id).status());
    return edit.AuditViewing(**edit.state.galleries.Find(frame.gallery), frame.door,
                             frame.event_id);
  };
  return call.engine().Write({.token = call.token()->number}, audit).status();
}

}  // namespace

Result<v1::ListRefusedFramesResponse> ListRefusedFrames(
    RequestCall& call, const v1::ListRefusedFramesRequest& request) {
  const std::shared_ptr<const State> state = call.engine().state();
  ASSIGN_OR_RETURN(const auto gallery, state->FindGallery(request.gallery_id()));
  v1::ListRefusedFramesResponse response;
  for (const RefusedFrame& frame : call.runtime().refused_frames.List(gallery->number)) {
    *response.add_frames() = FrameToProto(*state, *gallery, frame);
  }
  state->tokens.ForEach([&](const auto& token) {
    if (IsDoor(*token) && token->rules.hold_refused_minutes > 0 &&
        CheckReach(*token, request.gallery_id()).ok()) {
      response.add_holding_doors(token->name);
    }
  });
  return response;
}

absl::Status GetRefusedFrame(RequestCall& call,
                             const std::shared_ptr<const v1::GetRefusedFrameRequest>& request) {
  ASSIGN_OR_RETURN(const int64_t event_id, ParseEventId(request->event_id()));
  const std::shared_ptr<const State> state = call.engine().state();
  ASSIGN_OR_RETURN(const auto gallery, state->FindGallery(request->gallery_id()));
  ASSIGN_OR_RETURN(RefusedFrame frame,
                   call.runtime().refused_frames.Find(gallery->number, event_id));
  ASSIGN_OR_RETURN(Preview preview, MakePreview(frame.image->source(), frame.box));
  frame.image.reset();
  v1::GetRefusedFrameResponse response;
  *response.mutable_frame() = FrameToProto(*state, *gallery, frame);
  response.set_jpeg(std::move(preview.jpeg));
  response.set_width(preview.width);
  response.set_height(preview.height);
  if (preview.face) *response.mutable_face() = ToProto(*preview.face);
  const size_t bytes = response.jpeg().size();
  call.Then(Lane::kWriter, bytes, [&call, frame, response = std::move(response)] {
    RETURN_IF_ERROR(AuditViewing(call, frame));
    return call.Reply(response);
  });
  return absl::OkStatus();
}

}  // namespace lintel::rpc
