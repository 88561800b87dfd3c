#include "core/store/change_relay.h"

#include <functional>
#include <utility>

namespace lintel {
namespace {

constexpr size_t kRelayBatchBytes = size_t{256} << 10;
// Enough to keep the handler busy while the reading thread wakes up.
constexpr size_t kMostQueuedBatches = 16;

}  // namespace

absl::Status ChangeRelay::Pass(Change change) {
  batch_bytes_ += sizeof change + (change.body ? change.body->size() : 0);
  batch_.push_back(std::move(change));
  if (batch_bytes_ < kRelayBatchBytes) return absl::OkStatus();
  batch_bytes_ = 0;
  if (!thread_.joinable()) thread_ = std::jthread(std::bind_front(&ChangeRelay::HandleQueue, this));
  std::vector<Batch> handled;
  {
    const std::scoped_lock lock(mutex_);
    queue_.push_back(std::exchange(batch_, {}));
    handled_.swap(handled);
  }
  changed_.notify_one();
  return AwaitQueueAtMost(kMostQueuedBatches);
}

absl::Status ChangeRelay::Finish() {
  RETURN_IF_ERROR(AwaitQueueAtMost(0));
  return Handle(batch_);
}

absl::Status ChangeRelay::Handle(const Batch& batch) const {
  for (const Change& change : batch) RETURN_IF_ERROR(handler_(change));
  return absl::OkStatus();
}

void ChangeRelay::HandleQueue(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (status_.ok() && changed_.wait(lock, stop, [this] { return !queue_.empty(); })) {
    const Batch& batch = queue_.front();
    lock.unlock();
    absl::Status status = Handle(batch);
    lock.lock();
    status_ = std::move(status);
    handled_.push_back(std::move(queue_.front()));
    queue_.pop_front();
    changed_.notify_one();
  }
}

absl::Status ChangeRelay::AwaitQueueAtMost(size_t most_batches) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return queue_.size() <= most_batches || !status_.ok(); });
  return status_;
}

}  // namespace lintel
