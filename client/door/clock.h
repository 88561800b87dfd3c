#pragma once

#include <chrono>

namespace lintel::door {

// A monotonic clock, so that deadlines do not move when somebody sets the time.
using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;
using Span = Clock::duration;

inline double Seconds(Span span) { return std::chrono::duration<double>(span).count(); }

}  // namespace lintel::door
