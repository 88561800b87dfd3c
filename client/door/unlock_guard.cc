#include "client/door/unlock_guard.h"

namespace lintel::door {
namespace {

constexpr Span kEmptyToLeave = std::chrono::seconds(1);
// Longer than a camera of one frame a second is silent.
constexpr Span kSilenceIsFault = std::chrono::milliseconds(1800);
// They may have left and returned unseen, and must not be locked out for that.
constexpr Span kHoldAfterFault = std::chrono::seconds(30);

}  // namespace

void UnlockGuard::Observe(bool occupied, Instant time) {
  if (time - last_reply_ > kSilenceIsFault) Interrupt();
  last_reply_ = time;
  if (occupied) {
    empty_since_.reset();
  } else if (!empty_since_) {
    empty_since_ = time;
  } else if (time - *empty_since_ >= kEmptyToLeave) {
    served_.reset();
  }
}

void UnlockGuard::Interrupt() {
  empty_since_.reset();
  if (!first_fault_) first_fault_ = last_reply_;
}

bool UnlockGuard::Allow(const std::string& person_id, Instant time) {
  const bool allowed =
      served_ != person_id || (first_fault_ && time - *first_fault_ >= kHoldAfterFault);
  served_ = person_id;
  empty_since_.reset();
  first_fault_.reset();
  return allowed;
}

void UnlockGuard::Resume(const std::string& person_id, Instant time) {
  served_ = person_id;
  first_fault_ = time;
}

}  // namespace lintel::door
