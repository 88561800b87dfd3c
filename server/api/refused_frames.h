#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "core/door/door.h"
#include "server/runtime/byte_budget.h"

namespace lintel {

struct RefusedFrame {
  int64_t event_id = 0;
  Time time;
  Duration held_since{};  // As Uptime() gives it.
  Duration held_for{};
  RecordNumber door = 0;  // The door's token.
  RecordNumber gallery = 0;
  int64_t erased_before = 0;  // Gallery::erased_count when the frame came.
  Refusal refusal = Refusal::kNone;
  LivenessCheck liveness = LivenessCheck::kNone;
  RecordNumber person = 0;  // Verdict::identified.
  std::optional<Box> box;
  std::shared_ptr<const SentFrame> image;

  // True only for a face that passed the door's liveness check and was then not recognised. A
  // paused face is excluded: it may be a print that has got past the check after many tries.
  bool IsEnrollable(const Gallery& now) const;
};

// The frames on which doors with hold_refused_minutes have refused a face, so that the desk can
// help a member. They are in this server's memory alone. A frame is dropped when its time is up,
// its door stops holding frames, its door's token is no longer valid, or its gallery is deleted. An
// erasure drops all of the gallery's frames, since any of them may show the erased person.
// Thread-safe.
class RefusedFrames {
 public:
  static constexpr size_t kMaxFrames = 200;
  static constexpr size_t kMaxFramesPerDoor = 20;
  static constexpr size_t kMaxFrameBytes = size_t{8} << 20;  // Bare RGB at 1080p has 6 MiB.
  static constexpr size_t kMaxHeldBytes = size_t{64} << 20;

  explicit RefusedFrames(const Engine& engine, std::function<Duration()> uptime = Uptime);

  // For Probe::frame. Null unless the door holds frames, the reading has a face, and there is room.
  // The copy must not outlive this object.
  std::shared_ptr<const SentFrame> CopyIfHeld(RecordNumber door, const Reading& reading,
                                              const ImageSource& image);
  // Does nothing for a match, or without Probe::frame.
  void Hold(RecordNumber door, const Probe& probe, const Verdict& verdict);

  // Newest first.
  std::vector<RefusedFrame> List(RecordNumber gallery);
  absl::StatusOr<RefusedFrame> Find(RecordNumber gallery, int64_t event_id);

  void Drop(int64_t event_id);
  // Drops the frames that may no longer be held. Hold, List, Find and a timer do so too.
  void Sweep();

 private:
  // These need mutex_.
  void SweepLocked();
  void MakeRoom(RecordNumber door);
  void DropOneOf(RecordNumber door);

  const Engine& engine_;
  const std::function<Duration()> uptime_;
  // Bounds the copied images: the held frames, and those that streams keep until they are judged.
  ByteBudget copies_;
  std::mutex mutex_;
  std::list<RefusedFrame> frames_;  // Oldest first.
  std::jthread timer_;
};

}  // namespace lintel
