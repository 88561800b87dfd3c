#pragma once

#include <chrono>
#include <map>
#include <mutex>

#include "core/base/types.h"

namespace lintel {

// Limits each token to a rate, with bursts of a tenth of a minute's worth. This is the generic cell
// rate algorithm: a token bucket that is kept as one time. Thread-safe.
class RateLimiter {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  bool Allow(RecordNumber token, int per_minute, TimePoint now);

 private:
  std::mutex mutex_;
  // When each token will have its whole burst again.
  std::map<RecordNumber, TimePoint> refilled_at_;
};

}  // namespace lintel
