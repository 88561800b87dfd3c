#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "server/runtime/fair_queue.h"

namespace lintel {

// Threads that run jobs in a FairQueue's order.
// Thread-safe. The destructor runs the jobs that are still waiting.
class WorkerPool {
 public:
  using Job = FairQueue::Job;
  using Limits = FairQueue::Limits;
  using Priority = FairQueue::Priority;

  // With `niceness`, its threads get less of a busy core than others do; see nice(2).
  explicit WorkerPool(Limits limits, int niceness = 0);
  ~WorkerPool();

  // False, at once, if there is no room. It may call another job's `displaced`.
  [[nodiscard]] bool Submit(Job job);
  bool HasRoom(Priority priority, RecordNumber owner) const;
  size_t Waiting(Priority priority) const;
  // Not counting Limits::extra_threads.
  size_t threads() const { return thread_count_; }

 private:
  void Work();

  const size_t thread_count_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  FairQueue queue_;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace lintel
