#pragma once

#include <optional>

#include "client/door/clock.h"

namespace lintel::door {

// Tells from a live stream's timestamps when each frame was captured, so that frames which waited
// in a buffer are known to be old.
//
// The camera's clock has an unknown offset from ours. No frame arrives before it was captured, so
// the least `arrival - timestamp` so far is the best estimate of it. A delay that every frame
// shares cannot be seen.
class CaptureClock {
 public:
  // The frame's capture time, by our clock. Empty while frames arrive faster than real time, since
  // they are then a backlog of unknown age, and for the half second that it takes to tell.
  std::optional<Instant> Captured(Span timestamp, Instant arrival);

 private:
  std::optional<Instant> origin_;  // Our time at timestamp zero.
  Instant last_arrival_;
  Instant steady_origin_;  // `origin_` at `steady_since_`. It falls while a backlog drains.
  Instant steady_since_;
  bool settled_ = false;
};

}  // namespace lintel::door
