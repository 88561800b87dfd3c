#include "client/door/video/capture_clock.h"

#include <algorithm>

namespace lintel::door {
namespace {

// The origin may creep forward by one part in this many, to follow a camera whose clock runs slow.
// That is ten times a poor crystal's error.
constexpr int kDriftDivisor = 1000;
constexpr Span kSettlingTime = std::chrono::milliseconds(500);
constexpr Span kJitter = std::chrono::milliseconds(200);

}  // namespace

std::optional<Instant> CaptureClock::Captured(Span timestamp, Instant arrival) {
  const bool first = !origin_;
  const Instant implied = arrival - timestamp;
  origin_ =
      first ? implied : std::min(implied, *origin_ + (arrival - last_arrival_) / kDriftDivisor);
  last_arrival_ = arrival;

  const bool catching_up = first || steady_origin_ - *origin_ > kJitter;
  if (catching_up || arrival - steady_since_ >= kSettlingTime) {
    settled_ = !catching_up;
    steady_origin_ = *origin_;
    steady_since_ = arrival;
  }
  if (!settled_) return std::nullopt;
  return *origin_ + timestamp;
}

}  // namespace lintel::door
