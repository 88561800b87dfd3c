#include "server/runtime/fair_queue.h"

#include <algorithm>
#include <random>

#include "tests/support/support.h"

namespace lintel {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

// Owners are letters.
FairQueue::Job JobOf(char owner, FairQueue::Priority priority = FairQueue::kUrgent,
                     size_t bytes = 0) {
  return {.priority = priority, .bytes = bytes, .owner = owner};
}

// A pool in made-up time, in which each owner's jobs take a fixed while.
class SimulatedPool {
 public:
  using Span = FairQueue::Span;

  explicit SimulatedPool(size_t threads, size_t waiting_jobs = 64)
      : queue({.threads = threads,
               .waiting_jobs = waiting_jobs,
               .keep_spare = 10s,
               .extra_threads = 2}) {}

  // From now on the owner keeps this many jobs in the pool.
  void Flood(char owner, Span takes, int jobs, FairQueue::Priority priority = FairQueue::kUrgent) {
    takes_[owner] = takes;
    flooding_ += owner;
    for (int job = 0; job < jobs; ++job) Add(JobOf(owner, priority));
  }

  // Runs one urgent job, and says how long it waited for a thread.
  Span Call(char owner, Span takes) {
    takes_[owner] = takes;
    const Span before = used[owner];
    const FairQueue::TimePoint asked = now;
    EXPECT_TRUE(Add(JobOf(owner)));
    while (used[owner] == before && now - asked < 60s) Pass(1ms);
    return now - asked - takes;
  }

  void Pass(Span span) {
    for (const auto end = now + span; now < end;) {
      while (auto turn = queue.Start(now)) running.push_back(*std::move(turn));
      now += 1ms;
      std::erase_if(running, [&](const FairQueue::Turn& turn) { return FinishIfDue(turn); });
    }
  }

  FairQueue queue;
  FairQueue::TimePoint now;
  std::vector<FairQueue::Turn> running;
  std::map<char, Span> used;

 private:
  bool Add(FairQueue::Job job) { return queue.Add(std::move(job), now).accepted; }

  bool FinishIfDue(const FairQueue::Turn& turn) {
    const auto owner = static_cast<char>(turn.job.owner);
    if (now - turn.start < takes_[owner]) return false;
    queue.Finish(turn, now);
    used[owner] += now - turn.start;
    if (flooding_.find(owner) != std::string::npos) Add(turn.job);
    return true;
  }

  std::map<char, Span> takes_;
  std::string flooding_;
};

TEST(FairQueue, OwnersGetEqualTimeWhateverTheirJobsNumberAndLength) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    const size_t threads = 1 + random() % 4;
    SimulatedPool pool(threads, 200);
    for (const char owner : {'a', 'b', 'c'}) {
      pool.Flood(owner, (1 + random() % 50) * 1ms, static_cast<int>(5 + random() % 40));
    }
    pool.Pass(10s);
    for (const auto& [owner, used] : pool.used) {
      EXPECT_NEAR(used / 1ms, threads * 10'000 / 3.0, 200) << "trial " << trial;
    }
  }
}

TEST(FairQueue, NeitherIdlingNorHavingBeenAloneCountsLater) {
  SimulatedPool pool(1);
  pool.Call('b', 10ms);
  pool.Flood('a', 10ms, 8);
  pool.Pass(30s);
  pool.used.clear();
  pool.Flood('b', 10ms, 8);
  pool.Pass(1s);
  EXPECT_NEAR(pool.used['a'] / 1ms, 500, 30);
}

TEST(FairQueue, AnOwnerThatIsAloneGetsEveryThreadAndNoMore) {
  for (const auto priority : {FairQueue::kUrgent, FairQueue::kNormal}) {
    for (const auto takes : {10ms, 1000ms}) {
      SimulatedPool pool(4);
      pool.Flood('a', takes, 16, priority);
      pool.Pass(5s);
      EXPECT_EQ(pool.used['a'], 4 * 5s);
    }
  }
}

TEST(FairQueue, ADoorNeverWaitsForLongJobs) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 60; ++trial) {
    SimulatedPool pool(1 + random() % 4, 4 + random() % 60);
    const size_t greedy = 1 + random() % 6;
    for (size_t i = 0; i < greedy; ++i) {
      pool.Flood(static_cast<char>('a' + i), (800 + random() % 800) * 1ms, 8,
                 random() % 3 == 0 ? FairQueue::kNormal : FairQueue::kUrgent);
    }
    // Until they are known, more than two can fill the extra threads too.
    pool.Pass(greedy > 2 ? 15'000ms : 400ms);
    for (int call = 0; call < 10; ++call) {
      ASSERT_EQ(pool.Call('D', 16ms), 0ms) << "trial " << trial << ", call " << call;
      pool.Pass((random() % 900) * 1ms);
    }
  }
}

TEST(FairQueue, ADoorWaitsForOneJobOfAFloodOfBriefOnes) {
  SimulatedPool pool(1);
  for (const char owner : {'a', 'b', 'c'}) pool.Flood(owner, 20ms, 100);
  for (int call = 0; call < 20; ++call) {
    pool.Pass(333ms);
    EXPECT_LE(pool.Call('D', 16ms), call == 0 ? 60ms : 20ms);
  }
}

TEST(FairQueue, HogsLeaveAThreadFreeOnlyWhileADoorCalls) {
  SimulatedPool pool(3);
  pool.Flood('a', 1s, 8);
  pool.Pass(2500ms);
  pool.Call('D', 16ms);
  pool.Pass(9s);
  EXPECT_EQ(pool.running.size(), 2);
  pool.Pass(1100ms);
  EXPECT_EQ(pool.running.size(), 3);
}

TEST(FairQueue, AHogStarvesNoEnrolment) {
  for (const bool door_calls : {false, true}) {
    SimulatedPool pool(2);
    pool.Flood('a', 1s, 8);
    if (door_calls) pool.Flood('D', 10ms, 1);
    pool.Pass(5s);
    pool.Flood('e', 20ms, 1, FairQueue::kNormal);
    pool.Pass(2100ms);
    EXPECT_GT(pool.used['e'], 0ms);
  }
}

TEST(FairQueue, AFullQueueRefusesWhoeverHasMostWorkInIt) {
  SimulatedPool pool(1, 6);
  pool.Call('s', 1s);
  pool.Call('q', 1ms);
  const auto displaced_by = [&](char owner) {
    const bool has_room = pool.queue.HasRoom(FairQueue::kUrgent, owner, pool.now);
    const FairQueue::Admission admission = pool.queue.Add(JobOf(owner), pool.now);
    EXPECT_EQ(admission.accepted, has_room);
    if (!admission.accepted) return '!';
    return admission.displaced ? static_cast<char>(admission.displaced->owner) : '-';
  };
  std::string outcomes;
  for (const char owner : std::string("ssqqqqq"
                                      "sDEFq"))
    outcomes += displaced_by(owner);
  // Two slow jobs are more work than five quick ones.
  EXPECT_EQ(outcomes,
            "-------"
            "!ssq!");
  EXPECT_EQ(pool.queue.Waiting(FairQueue::kUrgent), 7);
}

TEST(FairQueue, AcceptedWorkIsNeverDisplaced) {
  FairQueue queue({.threads = 1});
  for (int step = 0; step < 3; ++step) {
    EXPECT_TRUE(queue.Add({.continuation = true, .owner = 'a'}, {}).accepted);
  }
  EXPECT_FALSE(queue.Add(JobOf('b', FairQueue::kNormal), {}).accepted);
}

TEST(FairQueue, OneOwnerCanBeKeptToOneThread) {
  FairQueue queue({.threads = 2, .waiting_jobs = 9, .threads_per_owner = 1});
  for (const char owner : {'a', 'a'}) queue.Add(JobOf(owner), {});
  EXPECT_TRUE(queue.Start({}));
  EXPECT_FALSE(queue.Start({}));
  queue.Add(JobOf('b'), {});
  EXPECT_TRUE(queue.Start({}));
}

TEST(ByteBudget, ThoseWhoHoldMuchLeaveRoomForThoseWhoHoldLittle) {
  ByteBudget budget(96);
  const auto take_all = [&](char owner) {
    int taken = 0;
    while (budget.Take(owner, 1)) ++taken;
    return taken;
  };
  EXPECT_EQ(take_all('a'), 96);
  EXPECT_EQ(take_all('b'), 24);
  EXPECT_TRUE(budget.Take('D', 6));
  // What the first gives back, it cannot take again while the others hold theirs.
  budget.Release('a', 10);
  EXPECT_FALSE(budget.Fits('a', 1));
  budget.Release('b', 24);
  budget.Release('D', 6);
  EXPECT_EQ(take_all('a'), 10);
}

}  // namespace
}  // namespace lintel
