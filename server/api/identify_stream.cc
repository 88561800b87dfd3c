#include "server/api/identify_stream.h"

#include "server/api/convert.h"
#include "server/api/door_handlers.h"

namespace lintel {
namespace {

// Of all streams together: those that wait, and those under way.
constexpr size_t kMaxFrameBytes = size_t{192} << 20;

}  // namespace

void IdentifyStream::OnRequest(std::optional<Incoming> incoming) {
  if (!incoming) {
    const std::scoped_lock lock(mutex_);
    client_finished_ = true;
  } else if (const absl::Status status = Receive(*incoming); !status.ok()) {
    return End(status);
  }
  Advance();
}

absl::Status IdentifyStream::Receive(const Incoming& incoming) {
  auto frame = std::make_shared<Frame>(runtime().frame_bytes);
  RETURN_IF_ERROR(Parse(incoming, frame->request));
  frame->bytes = incoming.bytes;
  frame->all_frames_bytes += frame->bytes;
  if (frame->all_frames_bytes > kMaxFrameBytes) return Overloaded();
  frame->arrival = engine().Now();
  if (!door_.token) {
    RETURN_IF_ERROR(CheckGallery(frame->request));
    door_ = {.token = token(),
             .action = Action::kIdentifyStream,
             .gallery_id = frame->request.gallery_id(),
             .required_labels = FromProto(frame->request.required_labels())};
    RETURN_IF_ERROR(CheckDoorRequest(*engine().state(), door_));
  }
  const std::scoped_lock lock(mutex_);
  if (waiting_) frame->dropped_before = waiting_->dropped_before + 1;
  waiting_ = frame;
  // The frame that ends an approach must not be dropped, so reading pauses until it is taken.
  if (!frame->request.end_of_approach()) Read();
  return absl::OkStatus();
}

void IdentifyStream::Advance() {
  const std::scoped_lock lock(mutex_);
  if (busy_ || (!waiting_ && !client_finished_)) return;
  busy_ = true;
  const std::shared_ptr<const Frame> frame = std::move(waiting_);
  if (!frame) return Then(Lane::kDoor, 0, [this] { return Close(); }, true);
  if (frame->request.end_of_approach()) Read();
  Then(Lane::kDoor, frame->bytes, [this, frame] { return Answer(*frame); });
}

absl::Status IdentifyStream::Answer(const Frame& frame) {
  const v1::IdentifyStreamRequest& request = frame.request;
  v1::IdentifyStreamResponse response;
  response.set_frame_id(last_frame_id_ = request.frame_id());
  response.set_frames_dropped(frame.dropped_before);
  std::optional<Approach> approach;
  // The end of an approach may come without a frame.
  if (!request.image().empty() || !request.end_of_approach()) {
    ASSIGN_OR_RETURN(const ImageSource image, ImageOf(request));
    ASSIGN_OR_RETURN(const Probe probe, TimedReadProbe(*this, door_, image));
    approach = tracker_.Add(probe, frame.arrival);
    // Only a decision, which is counted and audited, tells how a face fared at liveness.
    const Refusal refusal = probe.reading.refusal;
    const bool guides = !tracker_.judged() && probe.liveness != LivenessCheck::kFailed;
    *response.mutable_result() = ToProto(probe, guides ? refusal : Refusal::kNone);
  }
  if (request.end_of_approach()) {
    if (auto ended = tracker_.End(frame.arrival)) approach = std::move(ended);
  }
  if (approach) {
    ASSIGN_OR_RETURN(*response.mutable_result(), Judge(*approach));
  }
  Write(response);
  return absl::OkStatus();
}

absl::Status IdentifyStream::Close() {
  const std::optional<Approach> approach = tracker_.End(engine().Now());
  v1::IdentifyStreamResponse response;
  if (approach) {
    response.set_frame_id(last_frame_id_);
    ASSIGN_OR_RETURN(*response.mutable_result(), Judge(*approach));
  }
  End(absl::OkStatus(), approach ? &response : nullptr);
  return absl::OkStatus();
}

absl::StatusOr<v1::IdentifyResponse> IdentifyStream::Judge(const Approach& approach) {
  RETURN_IF_ERROR(ChargeSearch());
  return TimedJudge(*this, door_, approach.probe, approach.templates);
}

void IdentifyStream::OnReplySent(bool ok) {
  if (!ok) return End(Error(absl::StatusCode::kCancelled, "CANCELLED", "The caller has gone."));
  {
    const std::scoped_lock lock(mutex_);
    busy_ = false;
  }
  Advance();
}

}  // namespace lintel
