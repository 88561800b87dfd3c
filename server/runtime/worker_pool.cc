#include "server/runtime/worker_pool.h"

#include <malloc.h>
#include <unistd.h>

#include <tuple>

namespace lintel {
namespace {

// How often an idle thread asks again about jobs that the queue holds back.
constexpr std::chrono::milliseconds kHeldJobsInterval(10);
// After a job this large, free memory goes back to the system. Each thread's heap would keep it,
// hundreds of megabytes in all.
constexpr size_t kTrimAfterBytes = size_t{16} << 20;

FairQueue::TimePoint SteadyNow() { return std::chrono::steady_clock::now(); }

}  // namespace

WorkerPool::WorkerPool(Limits limits, int niceness)
    : thread_count_(limits.threads), queue_(limits) {
  for (size_t i = 0; i < limits.threads + limits.extra_threads; ++i) {
    threads_.emplace_back([this, niceness] {
      std::ignore = nice(niceness);  // On Linux, of this thread alone.
      Work();
    });
  }
}

WorkerPool::~WorkerPool() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  wake_.notify_all();
}

bool WorkerPool::Submit(Job job) {
  std::unique_lock lock(mutex_);
  const FairQueue::Admission admission = queue_.Add(std::move(job), SteadyNow());
  lock.unlock();
  if (admission.accepted) wake_.notify_one();
  if (admission.displaced) admission.displaced->displaced();
  return admission.accepted;
}

bool WorkerPool::HasRoom(Priority priority, RecordNumber owner) const {
  const std::scoped_lock lock(mutex_);
  return queue_.HasRoom(priority, owner, SteadyNow());
}

size_t WorkerPool::Waiting(Priority priority) const {
  const std::scoped_lock lock(mutex_);
  return queue_.Waiting(priority);
}

void WorkerPool::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    std::optional<FairQueue::Turn> turn = queue_.Start(SteadyNow());
    const bool more = queue_.Waiting(FairQueue::kUrgent) + queue_.Waiting(FairQueue::kNormal) > 0;
    if (turn) {
      lock.unlock();
      if (more) wake_.notify_one();  // Another thread must now poll for the waiting jobs.
      turn->job.run();
      // Frees the image outside the lock.
      turn->job.run = nullptr;
      turn->job.displaced = nullptr;
      if (turn->job.bytes >= kTrimAfterBytes) malloc_trim(0);
      lock.lock();
      queue_.Finish(*turn, SteadyNow());
    } else if (stopping_) {
      return;  // Jobs that the queue holds back will be run by the threads that are still busy.
    } else if (more) {
      wake_.wait_for(lock, kHeldJobsInterval);
    } else {
      wake_.wait(lock);
    }
  }
}

}  // namespace lintel
