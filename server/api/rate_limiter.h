#pragma once

#include <chrono>
#include <map>
#include <mutex>

#include "core/base/types.h"

namespace lintel {

// Holds each token to its rate, with bursts of a tenth of a minute's worth. Thread-safe.
class RateLimiter {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  bool Allow(RecordNumber token, int per_minute, TimePoint now);

 private:
  std::mutex mutex_;
  // When each token will have its whole burst again.
  std::map<RecordNumber, TimePoint> rested_at_;
};

}  // namespace lintel
