#include "client/door/server_link.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <absl/time/clock.h>

#include "client/client.h"
#include "core/base/error.h"

namespace lintel::door {
namespace {

std::string ReasonName(v1::Reason reason) {
  if (reason == v1::REASON_UNSPECIFIED) return "";
  return std::string(absl::StripPrefix(v1::Reason_Name(reason), "REASON_"));
}

Reply ToReply(const std::string& door, const v1::IdentifyResponse& result) {
  Reply reply{.match = result.decision() == v1::DECISION_MATCH,
              .advice = ReasonName(result.advice()),
              .remedy = result.remedy()};
  if (result.decision() != v1::DECISION_UNSPECIFIED) {
    reply.decision = {.door = door,
                      .event_id = result.event_id(),
                      .decision = std::string(
                          absl::StripPrefix(v1::Decision_Name(result.decision()), "DECISION_")),
                      .reason = ReasonName(result.reason()),
                      .person_id = result.person_id(),
                      .display_name = result.display_name(),
                      .cards = {result.cards().begin(), result.cards().end()},
                      .time = absl::Now()};
  }
  if (result.face().has_box()) {
    const v1::Box& box = result.face().box();
    const double x = box.x();
    const double y = box.y();
    reply.face = {x, y, x + box.width(), y + box.height()};
  }
  return reply;
}

Reply ToReply(const std::string& door, const v1::IdentifyStreamResponse& response) {
  Reply reply = ToReply(door, response.result());
  reply.occupied = response.occupied();
  reply.wants_frames = response.wants_frames();
  return reply;
}

}  // namespace

struct ServerLink::Impl {
  absl::StatusOr<Reply> Send(v1::IdentifyStreamRequest request) {
    request.set_gallery_id(gallery);
    request.set_frame_id(++frame_id);
    ASSIGN_OR_RETURN(const v1::IdentifyStreamResponse response, stream.Send(request));
    // An unlock's deadline runs from this frame's capture, so the reply must be this frame's.
    if (response.frame_id() != frame_id) return absl::InternalError("A reply came out of turn.");
    return ToReply(door, response);
  }

  std::string door, gallery;
  client::Client client;
  client::FrameStream stream;
  int64_t frame_id = 0;
};

absl::StatusOr<std::unique_ptr<ServerLink>> ServerLink::Open(const DoorConfig& door, Span timeout) {
  client::Options options = door.server;
  ASSIGN_OR_RETURN(options.token, setting::Secret(door.settings, "token-file"));
  absl::StripAsciiWhitespace(&options.token);
  options.timeout = absl::FromChrono(timeout);
  options.retry_for = absl::ZeroDuration();
  ASSIGN_OR_RETURN(const client::Client client, client::Client::Create(options));
  return std::unique_ptr<ServerLink>(new ServerLink(
      std::make_unique<Impl>(Impl{door.name, door.gallery, client, client.IdentifyStream()})));
}

ServerLink::ServerLink(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
ServerLink::~ServerLink() = default;

absl::StatusOr<ViewRules> ServerLink::FetchRules() {
  const absl::StatusOr<v1::ListDoorsResponse> response = impl_->client.ListDoors({});
  if (absl::IsUnimplemented(response.status())) {
    return absl::UnimplementedError("It is older than lintel-door. Upgrade it.");
  }
  RETURN_IF_ERROR(response.status());
  if (response->doors_size() != 1) return ViewRules();
  const v1::DoorRules& rules = response->doors(0).rules();
  const v1::Zone& zone = rules.zone();
  return ViewRules{{zone.left(), zone.top(), zone.right(), zone.bottom()}, rules.min_face_height()};
}

absl::StatusOr<Reply> ServerLink::SendFrame(std::string jpeg) {
  v1::IdentifyStreamRequest request;
  request.set_image(std::move(jpeg));
  return impl_->Send(std::move(request));
}

absl::StatusOr<Reply> ServerLink::SendUnchanged() {
  v1::IdentifyStreamRequest request;
  request.set_unchanged(true);
  return impl_->Send(std::move(request));
}

absl::StatusOr<Reply> ServerLink::Close() {
  ASSIGN_OR_RETURN(const auto response, impl_->stream.Close());
  return response ? ToReply(impl_->door, *response) : Reply();
}

absl::StatusOr<Reply> ServerLink::Identify(std::string jpeg) {
  v1::IdentifyRequest request;
  request.set_gallery_id(impl_->gallery);
  request.set_image(std::move(jpeg));
  ASSIGN_OR_RETURN(const v1::IdentifyResponse response, impl_->client.Identify(std::move(request)));
  return ToReply(impl_->door, response);
}

}  // namespace lintel::door
