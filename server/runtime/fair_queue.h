#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "server/runtime/byte_budget.h"

namespace lintel {

// Decides which job of a pool runs next, and which is refused. It has no threads and no clock, and
// is for one thread at a time.
//
// - Urgent jobs go first, but normal ones get at least one turn in 16. Each priority has its own
//   limits.
// - Within a priority, owners get equal time, by start-time fair queuing: each is charged what its
//   jobs took, and the one that has been charged least goes next. Idling earns no credit.
// - When the queue is full, the owner with the most work in it loses its newest job.
// - A job is never interrupted, so see `keep_spare` and `extra_threads` for how a brief one gets
// past
//   long ones.
class FairQueue {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;
  using Span = std::chrono::nanoseconds;

  enum Priority { kUrgent = 0, kNormal = 1 };

  // What a camera's frame takes at most, and what an unknown owner's jobs are taken to need.
  static constexpr Span kBriefJob = std::chrono::milliseconds(50);
  // An owner whose jobs take longer is a hog.
  static constexpr Span kHogJob = std::chrono::milliseconds(250);

  struct Limits {
    size_t threads = 1;
    // For each priority: how many jobs may wait, and the ByteBudget of waiting and running ones.
    size_t waiting_jobs = 0;
    size_t bytes = size_t{1} << 40;
    // For this long after an urgent job of an owner that is not a hog, normal jobs and hogs leave
    // one thread free, unless it is the only one.
    Span keep_spare{0};
    // Threads beyond `threads`. An urgent job whose owner has none running takes one, rather than
    // wait for jobs that are not brief and take over three times as long as its own. The kernel
    // then shares the cores.
    size_t extra_threads = 0;
    size_t threads_per_owner = SIZE_MAX;
  };

  struct Job {
    std::function<void()> run;
    Priority priority = kNormal;
    size_t bytes = 0;
    // The next step of work that was accepted earlier. It is never refused.
    bool continuation = false;
    RecordNumber owner = 0;
    // Called in place of `run` if the job loses its place to another owner's.
    std::function<void()> displaced = [] {};
  };

  // A job that has started.
  struct Turn {
    Job job;
    TimePoint start;
    Span charged;  // The estimate that was charged at the start. Finish corrects it.
  };

  struct Admission {
    bool accepted = false;
    std::optional<Job> displaced;
  };

  explicit FairQueue(Limits limits);

  Admission Add(Job job, TimePoint now);
  bool HasRoom(Priority priority, RecordNumber owner, TimePoint now) const;
  size_t Waiting(Priority priority) const { return waiting_[priority]; }

  // nullopt if no job may start now. That can change with time alone, so ask again later.
  std::optional<Turn> Start(TimePoint now);
  void Finish(const Turn& turn, TimePoint now);

 private:
  struct Account {
    // How long its jobs take. One that is still running may already show more than the mean.
    Span JobTime(TimePoint now) const;

    std::list<Job> waiting;
    std::vector<TimePoint> running;  // When each began, oldest first.
    Span mean_job = kBriefJob;
    Span charged{0};  // On its priority's virtual clock.
    TimePoint last_seen;
  };
  using AccountId = std::pair<Priority, RecordNumber>;

  bool HasFreePlace(Priority priority) const;
  // The owner that must give up a place to `newcomer`, if any has more work here.
  std::optional<AccountId> OwnerToDisplace(AccountId newcomer, TimePoint now) const;
  // Whether the only thread that normal jobs and hogs have not taken is the one kept spare.
  bool OnlySpareIsLeft(TimePoint now) const;
  bool MayTakeExtraThread(const Account& account, TimePoint now) const;
  // Null if none of that priority may start.
  Account* NextOf(Priority priority, TimePoint now);

  const Limits limits_;
  std::map<AccountId, Account> accounts_;
  std::array<ByteBudget, 2> bytes_;
  std::array<size_t, 2> waiting_{};
  // What the owner of the job that started last had been charged by then.
  std::array<Span, 2> virtual_time_{};
  size_t running_ = 0;
  Span overtaken_{0};  // Urgent work that has started ahead of a normal job.
};

}  // namespace lintel
