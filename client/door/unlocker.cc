#include "client/door/unlocker.h"

#include <fmt/core.h>

#include <algorithm>

#include "client/door/log.h"

namespace lintel::door {

Unlocker::Unlocker(std::vector<std::unique_ptr<Lock>> locks, Monitor& monitor)
    : locks_(std::move(locks)), monitor_(monitor) {
  for (const auto& lock : locks_) {
    monitor_.AddPart(lock->Kind());
    if (lock->Unlocks()) monitor_.AddLock(lock->Kind());
  }
}

void Unlocker::Unlock(const DoorEvent& match, Instant captured) {
  under_way_.remove_if([](const std::future<void>& unlock) {
    return unlock.wait_for(Span::zero()) == std::future_status::ready;
  });
  under_way_.push_back(std::async(std::launch::async, [this, match, captured] {
    std::vector<std::future<bool>> answers;
    for (const auto& lock : locks_) {
      if (!lock->Unlocks()) continue;
      answers.push_back(
          std::async(std::launch::async, [&] { return Deliver(*lock, match, captured); }));
    }
    bool unlocked = false;
    for (std::future<bool>& answer : answers) unlocked |= answer.get();
    for (const auto& lock : locks_) lock->Notify(match, unlocked);
  }));
}

bool Unlocker::Deliver(Lock& lock, const DoorEvent& match, Instant captured) {
  const Instant deadline = captured + kUnlockDeadline;
  const absl::Status status =
      Clock::now() < deadline ? lock.Unlock(match, deadline)
                              : absl::DeadlineExceededError(
                                    "The picture is over two seconds old, or has never changed.");
  const Span taken = Clock::now() - captured;
  monitor_.CountUnlock(lock.Kind(), status.ok(), taken);
  Log(monitor_.door(), status.ok() ? fmt::format("Unlocked by {}, {:.0f} ms after the frame.",
                                                 lock.Kind(), 1000 * Seconds(taken))
                                   : fmt::format("Dropped the unlock by {}. {}", lock.Kind(),
                                                 std::string(status.message())));
  return status.ok();
}

void Unlocker::Notify(const DoorEvent& decision) {
  for (const auto& lock : locks_) lock->Notify(decision, false);
}

bool Unlocker::AllUp() const {
  return std::ranges::all_of(locks_, [](const auto& lock) { return lock->Health().ok(); });
}

void Unlocker::ReportHealth() {
  for (const auto& lock : locks_) monitor_.Report(lock->Kind(), lock->Health());
}

}  // namespace lintel::door
