#include "server/api/refused_frames.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <utility>

namespace lintel {
namespace {

constexpr size_t kMaxCopiedBytesPerDoor = size_t{96} << 20;
constexpr std::chrono::milliseconds kSweepInterval(500);

Duration HoldTimeOf(const State& state, RecordNumber door) {
  return std::chrono::minutes((*state.tokens.Find(door))->rules.hold_refused_minutes);
}

bool WasNotRecognised(const RefusedFrame& frame) {
  return frame.refusal == Refusal::kUnknownFace || frame.refusal == Refusal::kTooCloseToCall ||
         frame.refusal == Refusal::kNotTheClaimedPerson;
}

}  // namespace

bool RefusedFrame::IsEnrollable(const Gallery& now) const {
  const bool live = liveness == LivenessCheck::kPassed || liveness == LivenessCheck::kExempt ||
                    (liveness == LivenessCheck::kOff && !now.record.options.liveness_required);
  return live && WasNotRecognised(*this);
}

RefusedFrames::RefusedFrames(const Engine& engine, std::function<Duration()> uptime)
    : engine_(engine),
      uptime_(std::move(uptime)),
      copies_(kMaxCopiedBytesPerDoor),
      timer_([this](const std::stop_token& stop) {
        std::condition_variable_any stopped;
        std::unique_lock lock(mutex_);
        while (!stopped.wait_for(lock, stop, kSweepInterval, [&] { return stop.stop_requested(); }))
          SweepLocked();
      }) {}

std::shared_ptr<const SentFrame> RefusedFrames::CopyIfHeld(RecordNumber door,
                                                           const Reading& reading,
                                                           const ImageSource& image) {
  const size_t bytes = image.bytes.size();
  if (HoldTimeOf(*engine_.state(), door) == Duration() || reading.refusal == Refusal::kNoFace ||
      reading.refusal == Refusal::kMultipleFaces || bytes > kMaxFrameBytes ||
      !copies_.Take(door, bytes)) {
    return nullptr;
  }
  return {new SentFrame(image), [this, door, bytes](const SentFrame* frame) {
            delete frame;
            copies_.Release(door, bytes);
          }};
}

void RefusedFrames::Hold(RecordNumber door, const Probe& probe, const Verdict& verdict) {
  if (!probe.frame || verdict.refusal == Refusal::kNone) return;
  const std::scoped_lock lock(mutex_);
  frames_.push_back({.event_id = verdict.event_id,
                     .time = engine_.Now(),
                     .held_since = uptime_(),
                     .held_for = HoldTimeOf(*engine_.state(), door),
                     .door = door,
                     .gallery = probe.gallery->number,
                     .erased_before = probe.gallery->erased_count,
                     .refusal = verdict.refusal,
                     .liveness = probe.liveness,
                     .person = verdict.identified,
                     .box = probe.reading.box,
                     .image = probe.frame});
  SweepLocked();
  MakeRoom(door);
}

std::vector<RefusedFrame> RefusedFrames::List(RecordNumber gallery) {
  const std::scoped_lock lock(mutex_);
  SweepLocked();
  std::vector<RefusedFrame> found;
  std::copy_if(frames_.rbegin(), frames_.rend(), std::back_inserter(found),
               [&](const RefusedFrame& frame) { return frame.gallery == gallery; });
  return found;
}

absl::StatusOr<RefusedFrame> RefusedFrames::Find(RecordNumber gallery, int64_t event_id) {
  for (const RefusedFrame& frame : List(gallery)) {
    if (frame.event_id == event_id) return frame;
  }
  return NotFound("FRAME_NOT_HELD",
                  "This server does not hold that frame, or no longer does. Ask the person to try "
                  "the door again.");
}

void RefusedFrames::Drop(int64_t event_id) {
  const std::scoped_lock lock(mutex_);
  frames_.remove_if([&](const RefusedFrame& frame) { return frame.event_id == event_id; });
}

void RefusedFrames::Sweep() {
  const std::scoped_lock lock(mutex_);
  SweepLocked();
}

void RefusedFrames::SweepLocked() {
  if (frames_.empty()) return;
  const std::shared_ptr<const State> state = engine_.state();
  const Time now = engine_.Now();
  const Duration uptime = uptime_();
  for (RefusedFrame& frame : frames_) {
    frame.held_for = std::min(frame.held_for, HoldTimeOf(*state, frame.door));
  }
  frames_.remove_if([&](const RefusedFrame& frame) {
    const auto* gallery = state->galleries.Find(frame.gallery);
    return uptime - frame.held_since >= frame.held_for || gallery == nullptr ||
           (*gallery)->erased_count != frame.erased_before ||
           !state->CheckToken(frame.door, now).ok();
  });
}

// Drops frames until all limits hold. They are taken from the door that holds most, so that a busy
// door cannot push out the others' frames.
void RefusedFrames::MakeRoom(RecordNumber door) {
  if (std::cmp_greater(std::ranges::count(frames_, door, &RefusedFrame::door), kMaxFramesPerDoor))
    DropOneOf(door);
  while (true) {
    const bool too_many = frames_.size() > kMaxFrames;
    std::map<RecordNumber, size_t> shares;
    size_t bytes = 0;
    for (const RefusedFrame& frame : frames_) {
      const size_t size = frame.image->source().bytes.size();
      bytes += size;
      shares[frame.door] += too_many ? 1 : size;
    }
    if (!too_many && bytes <= kMaxHeldBytes) return;
    DropOneOf(std::ranges::max_element(shares, {}, &decltype(shares)::value_type::second)->first);
  }
}

// Drops the door's oldest frame. Unrecognised faces go last, since only they can be enrolled.
void RefusedFrames::DropOneOf(RecordNumber door) {
  frames_.erase(std::ranges::min_element(frames_, {}, [&](const RefusedFrame& frame) {
    return std::pair(frame.door != door, WasNotRecognised(frame));
  }));
}

}  // namespace lintel
