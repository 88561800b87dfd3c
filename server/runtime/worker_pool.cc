#include "server/runtime/worker_pool.h"

namespace lintel {
namespace {

// Cameras that stream all day can fill every worker, and enrolment must still get through.
constexpr int kMaxOvertaking = 15;

}  // namespace

WorkerPool::WorkerPool(Limits limits) : limits_(limits) {
  for (size_t i = 0; i < limits.threads; ++i) threads_.emplace_back([this] { Work(); });
}

WorkerPool::~WorkerPool() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  wake_.notify_all();
}

bool WorkerPool::Fits(Priority priority, size_t bytes) const {
  const Queue& queue = queues_[priority];
  const size_t idle = limits_.threads - queues_[kUrgent].running - queues_[kNormal].running;
  return queue.jobs.size() < limits_.waiting_jobs + idle && queue.bytes + bytes <= limits_.bytes;
}

bool WorkerPool::Submit(Job job) {
  {
    const std::scoped_lock lock(mutex_);
    if (!job.continuation && !Fits(job.priority, job.bytes)) return false;
    Queue& queue = queues_[job.priority];
    queue.bytes += job.bytes;
    if (job.priority == kUrgent) {
      spare_until_ = std::chrono::steady_clock::now() + limits_.keep_spare;
    }
    queue.jobs.push_back(std::move(job));
  }
  wake_.notify_one();
  return true;
}

bool WorkerPool::HasRoom(Priority priority) const {
  const std::scoped_lock lock(mutex_);
  return Fits(priority, 1);
}

size_t WorkerPool::Waiting(Priority priority) const {
  const std::scoped_lock lock(mutex_);
  return queues_[priority].jobs.size();
}

bool WorkerPool::NormalMayStart() const {
  const Queue& queue = queues_[kNormal];
  if (queue.jobs.empty()) return false;
  return queue.running == 0 || queue.running + 1 < limits_.threads ||
         std::chrono::steady_clock::now() >= spare_until_;
}

void WorkerPool::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    const bool normal_waits = NormalMayStart();
    const bool urgent =
        !queues_[kUrgent].jobs.empty() && (!normal_waits || overtaken_ < kMaxOvertaking);
    overtaken_ = urgent && normal_waits ? overtaken_ + 1 : 0;
    if (!urgent && !normal_waits) {
      // Jobs that are held back fall to the threads that are running others.
      if (stopping_) return;
      if (queues_[kNormal].jobs.empty()) {
        wake_.wait(lock);
      } else {
        wake_.wait_until(lock, spare_until_);
      }
      continue;
    }
    Queue& queue = queues_[urgent ? kUrgent : kNormal];
    Job job = std::move(queue.jobs.front());
    queue.jobs.pop_front();
    ++queue.running;
    lock.unlock();
    job.run();
    job.run = nullptr;  // Frees the image outside the lock.
    lock.lock();
    --queue.running;
    queue.bytes -= job.bytes;
  }
}

}  // namespace lintel
