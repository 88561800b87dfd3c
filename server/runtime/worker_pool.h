#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace lintel {

// Threads with two bounded queues. Urgent jobs run first, up to 15 in a row, and other jobs never
// take their room.
// Thread-safe. The destructor runs the jobs that are still waiting.
class WorkerPool {
 public:
  enum Priority { kUrgent = 0, kNormal = 1 };

  struct Limits {
    size_t threads = 1;
    // For each priority: how many jobs may wait, and how many bytes those in the pool may hold.
    size_t waiting_jobs = 0;
    size_t bytes = SIZE_MAX;
    // For this long after an urgent job comes, other jobs leave one thread free, unless it is the
    // only one. A job is never interrupted, so the next urgent one would have to wait.
    std::chrono::milliseconds keep_spare{0};
  };

  struct Job {
    std::function<void()> run;
    Priority priority = kNormal;
    size_t bytes = 0;
    // The next step of work that was accepted earlier. It is never refused.
    bool continuation = false;
  };

  explicit WorkerPool(Limits limits);
  ~WorkerPool();

  // False, at once, if there is no room.
  [[nodiscard]] bool Submit(Job job);
  bool HasRoom(Priority priority) const;
  size_t Waiting(Priority priority) const;
  size_t threads() const { return limits_.threads; }

 private:
  struct Queue {
    std::deque<Job> jobs;
    size_t bytes = 0;  // Of running jobs too.
    size_t running = 0;
  };

  bool Fits(Priority priority, size_t bytes) const;
  bool NormalMayStart() const;
  void Work();

  const Limits limits_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::array<Queue, 2> queues_;
  std::chrono::steady_clock::time_point spare_until_;
  int overtaken_ = 0;  // Urgent jobs started since a normal one began to wait.
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace lintel
