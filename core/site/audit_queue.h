#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "core/site/guarded_store.h"

namespace lintel {

// Audit events on their way to the store, so that a door never waits for a disk. A crash loses the
// events that have not been flushed. Thread-safe.
class AuditQueue {
 public:
  // If the queue is full, as in a long outage of the store, drops the oldest event.
  void Add(const AuditEvent& event);
  // Events that could not be written stay queued.
  absl::Status Flush(GuardedStore& store);
  int64_t dropped() const { return dropped_; }

 private:
  // Held while a batch is out of the queue, so that a flush cannot overtake an earlier one.
  std::mutex flush_mutex_;
  std::mutex mutex_;
  std::deque<AuditEvent> events_;
  std::atomic<int64_t> dropped_ = 0;
};

}  // namespace lintel
