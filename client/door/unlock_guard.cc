#include "client/door/unlock_guard.h"

namespace lintel::door {
namespace {

// A person has left once the door has been empty for this long.
constexpr Span kEmptyToLeave = std::chrono::seconds(1);
// A longer gap between frames counts as a fault. A camera at one frame a second stays under it.
constexpr Span kSilenceIsFault = std::chrono::milliseconds(1800);
// This long after a fault, the same person may unlock again: they may have left and come back
// unseen.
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
    last_matched_.reset();
  }
}

void UnlockGuard::Interrupt() {
  empty_since_.reset();
  if (!first_fault_) first_fault_ = last_reply_;
}

bool UnlockGuard::Allow(const std::string& person_id, Instant time) {
  const bool allowed =
      last_matched_ != person_id || (first_fault_ && time - *first_fault_ >= kHoldAfterFault);
  last_matched_ = person_id;
  empty_since_.reset();
  first_fault_.reset();
  return allowed;
}

void UnlockGuard::Resume(const std::string& person_id, Instant time) {
  last_matched_ = person_id;
  first_fault_ = time;
}

}  // namespace lintel::door
