#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "client/door/locks/lock_health.h"

namespace lintel::door {

template <typename Message>
struct PendingUnlock {
  // Nothing is sent in the last moments before the deadline, as it might arrive after it.
  static constexpr std::chrono::milliseconds kTimeInTransit{150};

  Message message;
  std::chrono::steady_clock::time_point deadline;
  std::atomic<bool> sent = false;
  std::promise<absl::Status> outcome;  // May be left unset, which is a failure at the deadline.

  bool InTime() const { return std::chrono::steady_clock::now() + kTimeInTransit < deadline; }
};

// Hands unlocks to the one thread that owns a connection. An unlock is kept only while its caller
// waits, so no old ones are sent when a device comes back. Thread-safe.
template <typename Message>
class UnlockMailbox {
 public:
  using Pending = std::shared_ptr<PendingUnlock<Message>>;

  // Waits for the outcome. If there is none by `deadline`, `health` may say why.
  absl::Status Deliver(Message message, std::chrono::steady_clock::time_point deadline,
                       const LockHealth& health) {
    const auto unlock = std::make_shared<PendingUnlock<Message>>();
    unlock->message = std::move(message);
    unlock->deadline = deadline;
    std::future<absl::Status> outcome = unlock->outcome.get_future();
    {
      const std::lock_guard lock(mutex_);
      waiting_.push_back(unlock);
    }
    Wake();
    if (outcome.wait_until(deadline) == std::future_status::ready) return outcome.get();

    const std::lock_guard lock(mutex_);
    waiting_.remove(unlock);
    const absl::Status fault = health.Get();
    return absl::DeadlineExceededError(
        (unlock->sent ? "The unlock was sent once, and was not acknowledged in time."
                      : "The unlock could not be sent in time, and was dropped.") +
        (fault.ok() ? "" : " " + std::string(fault.message())));
  }

  // The oldest unlock that is still in time, or null.
  Pending Take() {
    const std::lock_guard lock(mutex_);
    waiting_.remove_if([](const Pending& unlock) { return !unlock->InTime(); });
    if (waiting_.empty()) return nullptr;
    Pending unlock = std::move(waiting_.front());
    waiting_.pop_front();
    return unlock;
  }

  // Returns early if there is an unlock to take, or Wake() was called since the last wait.
  void Wait(const std::stop_token& stop, std::chrono::milliseconds longest) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, longest, [this] { return woken_ || !waiting_.empty(); });
    woken_ = false;
  }

  void Wake() {
    const std::lock_guard lock(mutex_);
    woken_ = true;
    changed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Pending> waiting_;
  bool woken_ = false;
};

}  // namespace lintel::door
