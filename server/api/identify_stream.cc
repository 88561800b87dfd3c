#include "server/api/identify_stream.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/api/call_errors.h"
#include "server/api/convert.h"

namespace lintel {
namespace {

// The limit on the frames of a door's token, with a face or without. Eight cameras at 30 frames a
// second send 14,400 a minute. A token with a higher searches_per_minute gets a higher limit.
constexpr int kFramesPerMinute = 18'000;
constexpr int kFramesPerSearch = 60;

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
  ByteBudget& budget = runtime().frame_bytes;
  if (!budget.Take(token()->number, incoming.bytes)) return Overloaded();
  auto frame = std::make_shared<Frame>(budget, token()->number, incoming.bytes);
  RETURN_IF_ERROR(Parse(incoming, frame->request));
  frame->arrival = Uptime();
  if (!door_.token) {
    RETURN_IF_ERROR(CheckGallery(frame->request));
    door_ = {.token = token(),
             .action = Action::kIdentifyStream,
             .gallery_id = frame->request.gallery_id(),
             .required_labels = FromProto(frame->request.required_labels())};
    RETURN_IF_ERROR(CheckDoorRequest(*engine().state(), door_));
  }
  const std::scoped_lock lock(mutex_);
  if (waiting_) {
    frame->dropped_before = waiting_->dropped_before + 1;
    metrics().CountFrame(Metrics::FrameOutcome::kDropped);
  }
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
  runtime().last_calls.Note(token()->number, engine().Now());
  RETURN_IF_ERROR(ChargeFrame());
  v1::IdentifyStreamResponse response;
  response.set_frame_id(last_frame_id_ = frame.request.frame_id());
  response.set_frames_dropped(frame.dropped_before);
  ASSIGN_OR_RETURN(std::vector<Approach> due, Track(frame, *response.mutable_result()));
  if (frame.request.end_of_approach()) {
    for (Approach& approach : tracker_.End(frame.arrival)) due.push_back(std::move(approach));
  }
  return JudgeAndReply(std::move(due), std::move(response),
                       [this](const auto& reply) { Write(reply); });
}

absl::StatusOr<std::vector<Approach>> IdentifyStream::Track(const Frame& frame,
                                                            v1::IdentifyResponse& guidance) {
  const v1::IdentifyStreamRequest& request = frame.request;
  if (request.image().empty() && request.unchanged()) return tracker_.AddUnchanged(frame.arrival);
  if (request.image().empty() && request.end_of_approach()) return std::vector<Approach>();
  ASSIGN_OR_RETURN(const ImageSource image, ImageOf(request));
  const std::shared_ptr<const Token> door = *engine().state()->tokens.Find(token()->number);
  ASSIGN_OR_RETURN(
      const Probe probe,
      TimedReadProbe(*this, door_, image, &tracker_.BeginFrame(door->rules, frame.arrival)));
  const Reading& reading = probe.reading;
  const bool nobody = reading.refusal == Refusal::kNoFace;
  metrics().CountFrame(nobody ? Metrics::FrameOutcome::kNoFace : Metrics::FrameOutcome::kFace);
  std::vector<Approach> due = tracker_.Add(probe);
  // A frame's advice must not reveal that it failed liveness, or prints could be tried for free.
  // Only a decision does, which is rate-limited and audited.
  const bool guides = !tracker_.Judged() && probe.liveness != LivenessCheck::kFailed;
  const Refusal fault = nobody && reading.flaw != Refusal::kNone ? reading.flaw : reading.refusal;
  guidance = ToProto(probe, guides ? fault : Refusal::kNone);
  return due;
}

absl::Status IdentifyStream::Close() {
  v1::IdentifyStreamResponse response;
  response.set_frame_id(last_frame_id_);
  return JudgeAndReply(tracker_.End(Uptime()), std::move(response), [this](const auto& reply) {
    End(absl::OkStatus(), reply.has_result() ? &reply : nullptr);
  });
}

absl::Status IdentifyStream::JudgeAndReply(std::vector<Approach> due,
                                           v1::IdentifyStreamResponse response, Replier reply) {
  absl::Status within_rate;
  std::optional<Approach> search;
  for (Approach& approach : due) {
    within_rate.Update(ChargeSearch());
    if (approach.probe.reading.refusal == Refusal::kNone) {
      being_searched_ = approach.probe;
      search = std::move(approach);
    } else {
      RecordRefusal(std::move(approach));
    }
  }
  RETURN_IF_ERROR(within_rate);
  auto answer = [this, response = std::move(response), reply = std::move(reply)]() mutable {
    if (unsent_decision_) *response.mutable_result() = *std::exchange(unsent_decision_, {});
    response.set_occupied(tracker_.Occupied());
    response.set_wants_frames(tracker_.WantsFrames());
    reply(response);
    return absl::OkStatus();
  };
  if (!search) return answer();
  return JudgeThen(*this, door_, *std::move(search),
                   [this, answer](v1::IdentifyResponse decision) mutable {
                     being_searched_.reset();
                     tracker_.Learn(static_cast<Refusal>(decision.reason()));
                     unsent_decision_ = std::move(decision);
                     return answer();
                   });
}

void IdentifyStream::RecordRefusal(Approach approach) {
  // Counting a suspected print towards a pause takes a search. That is skipped if it would have to
  // wait for a refit.
  if (MustWaitForRefit(*engine().state(), approach.probe)) approach.probe.reading.suspect.clear();
  const absl::StatusOr<v1::IdentifyResponse> decision = TimedJudge(*this, door_, approach);
  // Judging fails only if the gallery has gone, which the next frame will report.
  if (decision.ok()) unsent_decision_ = *decision;
}

void IdentifyStream::OnTimer() {
  const std::scoped_lock lock(mutex_);
  if (busy_ || waiting_) return;
  for (Approach& approach : tracker_.CheckSilence(Uptime())) RecordRefusal(std::move(approach));
}

IdentifyStream::~IdentifyStream() {
  for (Approach& approach : tracker_.Abandon()) RecordRefusal(std::move(approach));
  if (!being_searched_) return;
  being_searched_->reading.refusal = Refusal::kApproachTooBrief;
  RecordRefusal({*std::move(being_searched_)});
}

absl::Status IdentifyStream::ChargeFrame() {
  const int per_minute =
      std::max(kFramesPerMinute, kFramesPerSearch * token()->searches_per_minute);
  if (token()->role != Role::kDoor ||
      runtime().frame_rates.Allow(token()->number, per_minute, std::chrono::steady_clock::now())) {
    return absl::OkStatus();
  }
  return ResourceExhausted(
      "RATE_LIMITED", fmt::format("The door \"{}\" may have {} frames a second read. Send fewer, "
                                  "or give each camera its own token.",
                                  token()->name, per_minute / 60));
}

void IdentifyStream::OnReplySent(bool ok) {
  if (!ok) return End(CallerGone());
  {
    const std::scoped_lock lock(mutex_);
    busy_ = false;
  }
  Advance();
}

}  // namespace lintel
