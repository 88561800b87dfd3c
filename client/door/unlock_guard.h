#pragma once

#include <optional>
#include <string>

#include "client/door/clock.h"

namespace lintel::door {

// Allows one unlock for each approach to the door. The server also gives only one match an
// approach, but it forgets the approach when the stream breaks, and would then match the same
// person again.
//
// Times are those at which the frames were captured. For one thread at a time.
class UnlockGuard {
 public:
  // Call it for every frame that was judged, and for a match before Allow().
  void Observe(bool occupied, Instant time);

  // The stream or the camera has failed. Nobody knows who came or left until the next reply.
  void Interrupt();

  // Whether this match may unlock. It uses up the approach, even if the unlock is then dropped.
  bool Allow(const std::string& person_id, Instant time);

  // Who was matched last, until they are seen to have left.
  const std::optional<std::string>& last_matched() const { return last_matched_; }

  // Takes over from an earlier run, which last saw this person at the door at `time`.
  void Resume(const std::string& person_id, Instant time);

 private:
  std::optional<std::string> last_matched_;
  Instant last_reply_;
  std::optional<Instant> empty_since_;
  std::optional<Instant> first_fault_;  // Since the last match.
};

}  // namespace lintel::door
