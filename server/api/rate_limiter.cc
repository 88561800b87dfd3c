#include "server/api/rate_limiter.h"

#include <algorithm>

namespace lintel {

bool RateLimiter::Allow(RecordNumber token, int per_minute, TimePoint now) {
  const auto interval = TimePoint::duration(std::chrono::minutes(1)) / per_minute;
  const int burst = std::max(1, per_minute / 10);
  const std::scoped_lock lock(mutex_);
  TimePoint& refilled_at = refilled_at_[token];
  const TimePoint next = std::max(refilled_at, now) + interval;
  if (next > now + burst * interval) return false;
  refilled_at = next;
  return true;
}

}  // namespace lintel
