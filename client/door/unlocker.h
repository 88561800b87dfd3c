#pragma once

#include <future>
#include <list>
#include <memory>
#include <vector>

#include "client/door/locks/lock.h"
#include "client/door/monitor.h"

namespace lintel::door {

// An unlock is dropped this long after the capture of the frame that matched.
constexpr Span kUnlockDeadline = std::chrono::seconds(2);

// Passes a door's decisions to its locks, without holding the camera's frames up. For one thread at
// a time. The destructor waits for the unlocks that are under way.
class Unlocker {
 public:
  Unlocker(std::vector<std::unique_ptr<Lock>> locks, Monitor& monitor);

  // Starts the unlock on all locks in parallel, and returns. A failed unlock is not retried.
  void Unlock(const DoorEvent& match, Instant captured);

  // Tells the locks of a decision that does not unlock.
  void Notify(const DoorEvent& decision);

  bool AllUp() const;
  void ReportHealth();

 private:
  bool Deliver(Lock& lock, const DoorEvent& match, Instant captured);

  const std::vector<std::unique_ptr<Lock>> locks_;
  Monitor& monitor_;
  std::list<std::future<void>> under_way_;
};

}  // namespace lintel::door
