#pragma once

#include <optional>
#include <string>

#include "client/door/clock.h"

namespace lintel::door {

// Allows one unlock for each approach. The server gives one match for each too, but forgets the
// approach when the stream breaks, and would then match the same person again.
//
// Times are those at which the frames were captured. For one thread at a time.
class UnlockGuard {
 public:
  // Takes every frame that was judged, before Allow() if it is a match.
  void Observe(bool occupied, Instant time);

  // The stream or the camera has failed. Nobody knows who came or left until the next reply.
  void Interrupt();

  // Whether this match begins a new approach. Whether its unlock then arrives makes no difference.
  bool Allow(const std::string& person_id, Instant time);

  // Who was matched last, until they are seen to have left.
  const std::optional<std::string>& served() const { return served_; }

  // Takes over from an earlier run, which last saw this person at the door at `time`.
  void Resume(const std::string& person_id, Instant time);

 private:
  std::optional<std::string> served_;
  Instant last_reply_;
  std::optional<Instant> empty_since_;
  std::optional<Instant> first_fault_;  // Since the last match.
};

}  // namespace lintel::door
