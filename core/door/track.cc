#include "core/door/track.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace lintel {
namespace {

using std::chrono::seconds;

constexpr size_t kFramesToJudge = 3;
constexpr int kFramesMissedToEnd = 3;
// One failure is forgiven, as a live face sometimes fails. More would let a print wait for lucky
// frames.
constexpr int kNotLiveFramesToRefuse = 2;
// The fraction of the gallery's stranger rate that each try may use. They sum to 1.
constexpr std::array kRateShares = {0.5, 0.25, 0.25};

// An image is better if the face is this many times taller, or Reading::degradation is this much
// less. The second try comes soon, to keep nobody waiting; the last is saved for their arrival.
constexpr std::array kNearerBy = {1.2, 1.4};
static_assert(kNearerBy.size() == kRateShares.size() - 1);
constexpr double kLessDegradedBy = 0.25;

// Distances are between the centres of two boxes, in face heights. Within kNearDistance and
// kNearSizeRatio a face may be the same one; within kStillDistance it has not moved.
constexpr double kNearDistance = 0.75;
constexpr double kNearSizeRatio = 1.5;
constexpr double kStillDistance = 0.06;
// Somebody who walks across the picture at 1 m/s covers five heights a second, and so more than
// this in three frames at up to 30 a second. The frames' times are not used: a network bunches
// them.
constexpr double kCrossingDistance = 0.25;

constexpr seconds kLongestWait(10);
constexpr seconds kStillToBePicture(5);
constexpr seconds kStillToBeFixture(30);
constexpr seconds kLongestCrowding(3);
constexpr seconds kFixtureMemory(600);
constexpr seconds kGoodFrameLife(2);

double CentreX(const Box& box) { return box.x + box.width / 2.0; }

// Between their centres, in heights of the first.
double Distance(const Box& from, const Box& to) {
  const double down = (to.y + to.height / 2.0) - (from.y + from.height / 2.0);
  return std::hypot(CentreX(to) - CentreX(from), down) / std::max(1, from.height);
}

double SizeRatio(const Box& one, const Box& other) {
  const auto [low, high] = std::minmax(one.height, other.height);
  return static_cast<double>(high) / std::max(1, low);
}

bool IsInPlace(const Box& place, const Box& box) {
  return Distance(place, box) < kStillDistance && SizeRatio(place, box) < 1 + 2 * kStillDistance;
}

// Empty for a face that was too poor to read.
const Template& FaceOf(const Reading& reading) {
  return reading.features.empty() ? reading.suspect : reading.features;
}

bool PassedQualityGate(const Reading& reading) {
  return reading.refusal == Refusal::kNone || reading.liveness_checked;
}

// Whether the frame counts as a failure of liveness. The person can correct any other fault, such
// as a turned head, within the approach.
bool IsNotLive(const Probe& frame) {
  return frame.liveness == LivenessCheck::kFailed || frame.reading.refusal == Refusal::kGreyImage ||
         frame.reading.refusal == Refusal::kWrongColours;
}

Probe AsPrint(Probe frame) {
  frame.liveness = LivenessCheck::kFailed;
  frame.reading.live = false;
  frame.reading.refusal = Refusal::kSpoofSuspected;
  frame.reading.suspect = std::exchange(frame.reading.features, {});
  return frame;
}

}  // namespace

bool Track::IsNear(const std::optional<Box>& box) const {
  if (!box || !box_) return true;
  // A poster that has been out of sight must be in exactly its old place: a person may now stand
  // near it.
  if (fixture_ && frames_missed_ >= kFramesMissedToEnd) return IsInPlace(*box_, *box);
  return Distance(*box_, *box) < kNearDistance && SizeRatio(*box_, *box) < kNearSizeRatio;
}

bool Track::Shows(const Probe& frame, Duration now) const {
  const Reading& reading = frame.reading;
  // The person shown on a poster may come to the door too, and then needs a track of their own.
  if (IsPicture() && !(reading.box && IsNear(reading.box))) return false;
  // A frame with several faces has no box. Assume for a short time that this face is among them.
  if (box_ && !reading.box) return now - box_time_ < kLongestCrowding;
  const Template& face = FaceOf(reading);
  if (face.empty() || faces_.empty()) return IsNear(reading.box);
  return !frame.gallery->recognizer->PlainlyDifferent(face, faces_);
}

void Track::Follow(const std::optional<Box>& box, Duration now) {
  last_seen_ = now;
  frames_missed_ = 0;
  crowded_ = box_ && !box;
  if (!box) return;
  box_ = box;
  box_time_ = now;
  if (still_at_ && IsInPlace(*still_at_, *box)) return;
  still_at_ = box;
  still_since_ = now;
  motionless_ = fixture_ = false;
}

std::optional<Approach> Track::Add(const Probe& frame, Duration now) {
  const Reading& reading = frame.reading;
  // Each retry is another chance for a print, so a suspected face must pass liveness by a wide
  // margin.
  if (spoof_suspected_ && reading.live && !reading.surely_live) return Add(AsPrint(frame), now);
  Follow(reading.box, now);
  if (const Template& face = FaceOf(reading); !face.empty()) {
    if (faces_.size() == kFramesToJudge) faces_.erase(faces_.begin());
    faces_.push_back(face);
  }
  passed_liveness_ = passed_liveness_ || reading.live;
  last_was_good_ = false;
  if (answers_ == 0) {
    unanswered_ = frame;
  } else if (!DeservesRetry(reading)) {
    good_frames_.clear();
    return std::nullopt;
  }
  if (reading.refusal == Refusal::kNone) return AddUsable(frame, now);
  if (!IsNotLive(frame) || ++not_live_frames_ < kNotLiveFramesToRefuse) return std::nullopt;
  failed_liveness_ = frame.liveness == LivenessCheck::kFailed;
  spoof_suspected_ = spoof_suspected_ || reading.refusal == Refusal::kSpoofSuspected;
  return Refuse(frame, reading.refusal);
}

std::optional<Approach> Track::AddUsable(const Probe& frame, Duration now) {
  // Frames from before liveness was turned on must not count after it.
  if (!good_frames_.empty() && good_frames_.back().probe.liveness != frame.liveness) {
    good_frames_.clear();
  }
  if (good_frames_.size() == kFramesToJudge) good_frames_.erase(good_frames_.begin());
  good_frames_.push_back({frame, now});
  last_was_good_ = true;
  if (good_frames_.size() < kFramesToJudge || IsCrossing()) return std::nullopt;
  return Search();
}

// Whether the face is moving steadily sideways, as a passer-by's does.
bool Track::IsCrossing() const {
  const std::optional<Box>& first = good_frames_.front().probe.reading.box;
  const std::optional<Box>& middle = good_frames_[good_frames_.size() / 2].probe.reading.box;
  const std::optional<Box>& last = good_frames_.back().probe.reading.box;
  if (good_frames_.size() < kFramesToJudge || !first || !middle || !last) return false;
  const double one_step = (CentreX(*middle) - CentreX(*first)) / last->height;
  const double next_step = (CentreX(*last) - CentreX(*middle)) / last->height;
  const double distance = std::abs(one_step + next_step);
  const bool turned_back = std::abs(one_step) + std::abs(next_step) > distance + 2 * kStillDistance;
  return distance > kCrossingDistance && !turned_back;
}

bool Track::DeservesRetry(const Reading& face) const {
  if (!may_retry_ || !PassedQualityGate(face)) return false;
  return !answered_quality_.usable || (answered_quality_.flawed && face.flaw == Refusal::kNone) ||
         (face.box && face.box->height >= kNearerBy.at(answers_ - 1) * answered_quality_.height) ||
         face.degradation <= answered_quality_.degradation - kLessDegradedBy;
}

Approach Track::Search() {
  Approach approach{.probe = good_frames_.back().probe, .rate_share = kRateShares.at(searches_++)};
  for (const GoodFrame& frame : good_frames_) {
    approach.templates.push_back(frame.probe.reading.features);
  }
  failed_liveness_ = false;
  NoteAnswer(approach.probe.reading);
  may_retry_ = false;  // Until Learn says otherwise.
  return approach;
}

Approach Track::Refuse(Probe frame, Refusal refusal) {
  NoteAnswer(frame.reading);
  frame.reading.refusal = refusal;
  return {std::move(frame)};
}

void Track::NoteAnswer(const Reading& reading) {
  answered_quality_ = {.usable = PassedQualityGate(reading),
                       .flawed = reading.flaw != Refusal::kNone,
                       .height = reading.box ? reading.box->height : 0,
                       .degradation = reading.degradation};
  may_retry_ = ++answers_ < std::ssize(kRateShares);
  not_live_frames_ = 0;
  good_frames_.clear();
  unanswered_.reset();
}

void Track::Learn(Refusal verdict) {
  admitted_ = verdict == Refusal::kNone;
  const bool picture_may_be_at_fault =
      verdict == Refusal::kUnknownFace || verdict == Refusal::kTooCloseToCall;
  may_retry_ = picture_may_be_at_fault && answers_ < std::ssize(kRateShares);
}

void Track::Miss(bool somebody_else_is_there) {
  last_was_good_ = false;
  // A picture is not missed merely because somebody stands in front of it.
  if (IsPicture() && !admitted_ && somebody_else_is_there && !fixture_) return;
  frames_missed_ = std::min(frames_missed_ + 1, kFramesMissedToEnd);
}

bool Track::IsStillPicture(const Reading& face, const Recognizer& recognizer, Duration now) {
  if (faces_.empty()) faces_.push_back(face.features);
  if (recognizer.PlainlyDifferent(face.features, faces_) || DeservesRetry(face)) return false;
  Follow(face.box, now);
  return IsPicture();
}

std::optional<Approach> Track::CheckTime(Duration now) {
  if (still_at_ && frames_missed_ == 0 && !crowded_) {
    // A live stranger who waits in front must go on blocking the door for a member behind them.
    const seconds needed = passed_liveness_ ? kStillToBeFixture : kStillToBePicture;
    motionless_ = now - still_since_ >= needed && good_frames_.empty();
    fixture_ = fixture_ || (!admitted_ && now - still_since_ >= kStillToBeFixture);
    if (fixture_) last_seen_ = now;
  }
  return motionless_ || now - began_ >= kLongestWait ? Abandon() : std::nullopt;
}

std::optional<Approach> Track::CutShort(Duration now) {
  // The good frames must outnumber those that failed liveness, and the newest must be recent.
  const bool fit = last_was_good_ && std::ssize(good_frames_) > not_live_frames_ &&
                   now - good_frames_.back().time <= kGoodFrameLife && !IsCrossing();
  return fit && unanswered_ ? Search() : Abandon();
}

std::optional<Approach> Track::Abandon() {
  if (!unanswered_) return std::nullopt;
  const Refusal refusal = unanswered_->reading.refusal;
  Approach approach =
      Refuse(*unanswered_, refusal == Refusal::kNone ? Refusal::kApproachTooBrief : refusal);
  // Nobody was searched for, so any three good frames may follow.
  if (refusal == Refusal::kNone) answered_quality_.usable = false;
  return approach;
}

bool Track::HasGone(Duration now) const {
  return fixture_ ? now - last_seen_ > kFixtureMemory : frames_missed_ >= kFramesMissedToEnd;
}

bool Track::WantsFrames() const {
  return unanswered_ || !good_frames_.empty() || crowded_ || (frames_missed_ > 0 && !fixture_);
}

}  // namespace lintel
