#include "core/engine/approach.h"

#include "core/engine/refusals.h"

namespace lintel {
namespace {

constexpr size_t kFramesToJudge = 3;
constexpr int kFacelessFramesToEnd = 3;
// One is forgiven, as a live face sometimes fails. More would let a print wait for lucky frames.
constexpr int kNotLiveFramesToRefuse = 2;
constexpr Duration kPauseToEnd = std::chrono::seconds(2);

}  // namespace

std::optional<ApproachTracker::Case> ApproachTracker::Add(const Sighting& frame, Time time) {
  if (time - last_time_ > kPauseToEnd || frame.gallery->number != gallery_) *this = {};
  last_time_ = time;
  gallery_ = frame.gallery->number;

  if (frame.reading.refusal != Refusal::kNoFace) {
    faceless_frames_ = 0;
    return frame.reading.refusal == Refusal::kNone ? AddUsable(frame) : AddRefused(frame);
  }
  if (++faceless_frames_ < kFacelessFramesToEnd) return std::nullopt;
  // Whoever it was has left, so this is never a match: the door would open for the next person.
  std::optional<Case> abandoned;
  if (!judged_ && last_usable_) {
    abandoned = Conclude(*last_usable_, Refusal::kApproachTooBrief);
  } else if (!judged_ && last_refused_) {
    abandoned = Conclude(*last_refused_, last_refused_->reading.refusal);
  }
  *this = {};
  return abandoned;
}

std::optional<ApproachTracker::Case> ApproachTracker::AddUsable(const Sighting& frame) {
  const Template& face = frame.reading.features;
  const std::optional<Calibration>& calibration = frame.gallery->equipment->calibration;
  const auto differs = [&](const std::vector<Template>& known) {
    return calibration && !known.empty() && calibration->PlainlyDifferent(face, known);
  };
  if (judged_) {
    if (!differs(probes_)) {
      newcomer_.clear();
      return std::nullopt;
    }
    if (differs(newcomer_)) newcomer_.clear();
    newcomer_.push_back(face);
    if (newcomer_.size() < kFramesToJudge) return std::nullopt;
    probes_ = std::exchange(newcomer_, {});
    return Conclude(frame, Refusal::kNone);
  }
  // Two people's frames are never averaged.
  if (differs(probes_)) probes_.clear();
  probes_.push_back(face);
  last_usable_ = frame;
  if (probes_.size() < kFramesToJudge) return std::nullopt;
  return Conclude(frame, Refusal::kNone);
}

std::optional<ApproachTracker::Case> ApproachTracker::AddRefused(const Sighting& frame) {
  const Refusal refusal = frame.reading.refusal;
  // A tight crop asks the person to step back, which they can do within the approach.
  const bool not_live =
      Explain(refusal).decision == Decision::kNotLive && refusal != Refusal::kTightCrop;
  if (judged_) {
    if (not_live) newcomer_.clear();
    return std::nullopt;
  }
  last_refused_ = frame;
  if (not_live && ++not_live_frames_ >= kNotLiveFramesToRefuse) return Conclude(frame, refusal);
  return std::nullopt;
}

std::optional<ApproachTracker::Case> ApproachTracker::End(Time time) {
  std::optional<Case> ended;
  // Cut short, an approach needs more live frames than others, and its face still there.
  if (!judged_ && last_usable_ && std::ssize(probes_) > not_live_frames_) {
    const bool present = faceless_frames_ == 0 && time - last_time_ <= kPauseToEnd;
    ended = Conclude(*last_usable_, present ? Refusal::kNone : Refusal::kApproachTooBrief);
  } else if (!judged_ && last_refused_) {
    ended = Conclude(*last_refused_, last_refused_->reading.refusal);
  }
  *this = {};
  return ended;
}

ApproachTracker::Case ApproachTracker::Conclude(Sighting sighting, Refusal refusal) {
  judged_ = true;
  // They hold their gallery's snapshot, which an idle stream should not keep alive.
  last_usable_.reset();
  last_refused_.reset();
  sighting.reading.refusal = refusal;
  return {std::move(sighting), probes_};
}

}  // namespace lintel
