#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "core/store/transaction.h"

namespace lintel {

// Passes changes to a handler, in order. A long run of them is handled on a second thread, so that
// at start-up decrypting and applying overlap. Call it from one thread.
class ChangeRelay {
 public:
  explicit ChangeRelay(const ChangeHandler& handler) : handler_(handler) {}

  // The handler is not called after its first error, which a later Pass or else Finish returns.
  absl::Status Pass(Change change);
  absl::Status Finish();

 private:
  using Batch = std::vector<Change>;

  absl::Status Handle(const Batch& batch) const;
  void HandleQueue(const std::stop_token& stop);
  absl::Status AwaitQueueAtMost(size_t most_batches);

  const ChangeHandler& handler_;
  Batch batch_;
  size_t batch_bytes_ = 0;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Batch> queue_;     // A batch stays until it has been handled.
  std::vector<Batch> handled_;  // Freed by the caller's thread, which is the less busy one.
  absl::Status status_;
  std::jthread thread_;  // Last, because its destructor waits for the handler.
};

}  // namespace lintel
