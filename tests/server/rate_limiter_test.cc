#include "server/api/rate_limiter.h"

#include "tests/support/support.h"

namespace lintel {
namespace {

TEST(RateLimiter, AllowsABurstAndThenTheRate) {
  RateLimiter limiter;
  RateLimiter::TimePoint now(std::chrono::hours(1));
  const auto allowed = [&](RecordNumber token, int tries, std::chrono::milliseconds apart) {
    int count = 0;
    for (int i = 0; i < tries; ++i) count += limiter.Allow(token, 300, now += apart) ? 1 : 0;
    return count;
  };
  EXPECT_EQ(allowed(1, 100, {}), 30);
  EXPECT_EQ(allowed(2, 100, {}), 30) << "tokens are apart";
  EXPECT_EQ(allowed(1, 6000, std::chrono::milliseconds(10)), 300);
  now += std::chrono::hours(5);
  EXPECT_EQ(allowed(1, 100, {}), 30) << "a rest saves up one burst at most";
}

}  // namespace
}  // namespace lintel
