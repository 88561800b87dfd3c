#include "core/door/approach.h"

#include "core/door/refusals.h"

namespace lintel {
namespace {

constexpr size_t kFramesToJudge = 3;
constexpr int kFacelessFramesToEnd = 3;
// One is forgiven, as a live face sometimes fails. More would let a print wait for lucky frames.
constexpr int kNotLiveFramesToRefuse = 2;
constexpr Duration kPauseToEnd = std::chrono::seconds(2);

}  // namespace

std::optional<Approach> ApproachTracker::Add(const Probe& frame, Time time) {
  std::optional<Approach> abandoned;
  const std::string& recipe = frame.gallery->recognizer->recipe();
  if (time - last_time_ > kPauseToEnd || frame.gallery->number != gallery_ || recipe != recipe_) {
    abandoned = Abandon();
  }
  last_time_ = time;
  gallery_ = frame.gallery->number;
  recipe_ = recipe;
  const Refusal refusal = frame.reading.refusal;
  last_was_usable_ = refusal == Refusal::kNone;

  if (refusal == Refusal::kNoFace) {
    return ++faceless_frames_ < kFacelessFramesToEnd ? abandoned : Abandon();
  }
  faceless_frames_ = 0;
  std::optional<Approach> completed = last_was_usable_ ? AddUsable(frame) : AddRefused(frame);
  // An approach's first frame never completes it, so there is at most one.
  return completed ? completed : abandoned;
}

std::optional<Approach> ApproachTracker::AddUsable(const Probe& frame) {
  const Template& face = frame.reading.features;
  const auto differs = [&](const std::vector<Template>& known) {
    return frame.gallery->recognizer->PlainlyDifferent(face, known);
  };
  if (!judged_) {
    // Two people's frames are never averaged.
    if (differs(templates_)) templates_.clear();
    templates_.push_back(face);
    last_face_ = frame;
    if (templates_.size() < kFramesToJudge) return std::nullopt;
    return Conclude(frame, Refusal::kNone);
  }
  if (!differs(templates_)) {
    newcomer_.clear();
    not_live_frames_ = 0;
    return std::nullopt;
  }
  // A newcomer gets no more chances at liveness than anybody else.
  if (not_live_frames_ >= kNotLiveFramesToRefuse) return std::nullopt;
  if (differs(newcomer_)) newcomer_.clear();
  newcomer_.push_back(face);
  if (newcomer_.size() < kFramesToJudge) return std::nullopt;
  templates_ = std::exchange(newcomer_, {});
  return Conclude(frame, Refusal::kNone);
}

std::optional<Approach> ApproachTracker::AddRefused(const Probe& frame) {
  const Refusal refusal = frame.reading.refusal;
  // The person can mend any other fault within the approach.
  if (frame.liveness == LivenessCheck::kFailed || refusal == Refusal::kGreyImage ||
      refusal == Refusal::kWrongColours) {
    ++not_live_frames_;
  }
  if (judged_) return std::nullopt;
  last_face_ = frame;
  if (not_live_frames_ < kNotLiveFramesToRefuse) return std::nullopt;
  templates_.clear();  // With no face to differ from, nobody is judged until the approach ends.
  return Conclude(frame, refusal);
}

std::optional<Approach> ApproachTracker::End(Time time) {
  // Cut short, an approach needs its face in the newest frame, and more live frames than others.
  if (judged_ || !last_was_usable_ || time - last_time_ > kPauseToEnd ||
      std::ssize(templates_) <= not_live_frames_) {
    return Abandon();
  }
  Approach ended = Conclude(*last_face_, Refusal::kNone);
  *this = {};
  return ended;
}

std::optional<Approach> ApproachTracker::Abandon() {
  std::optional<Approach> abandoned;
  if (last_face_) {
    const Refusal refusal = last_face_->reading.refusal;
    abandoned =
        Conclude(*last_face_, refusal == Refusal::kNone ? Refusal::kApproachTooBrief : refusal);
  }
  *this = {};
  return abandoned;
}

Approach ApproachTracker::Conclude(Probe probe, Refusal refusal) {
  judged_ = true;
  not_live_frames_ = 0;
  last_face_.reset();
  probe.reading.refusal = refusal;
  return {std::move(probe), templates_};
}

}  // namespace lintel
