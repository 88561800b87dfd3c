#include "server/worker_pool.h"

#include <latch>

#include "tests/support/support.h"

namespace lintel {
namespace {

// A pool of one thread, held busy until Release.
class BusyPool : public ::testing::Test {
 protected:
  BusyPool() {
    LINTEL_CHECK(pool->Submit({[this] {
      started_.count_down();
      release_.wait();
    }}));
    started_.wait();
  }

  bool Submit(char name, WorkerPool::Priority priority, size_t bytes = 0,
              bool continuation = false) {
    return pool->Submit({[this, name] { order_ += name; }, priority, bytes, continuation});
  }

  // The jobs that then ran, in order.
  std::string Release() {
    release_.count_down();
    pool.reset();
    return order_;
  }

  std::optional<WorkerPool> pool{std::in_place, WorkerPool::Limits{1, 2, 100}};

 private:
  std::latch started_{1}, release_{1};
  std::string order_;
};

TEST_F(BusyPool, DoorsGoFirstAndAFullBulkQueueLeavesThemRoom) {
  EXPECT_TRUE(Submit('a', WorkerPool::kNormal));
  EXPECT_TRUE(Submit('b', WorkerPool::kNormal));
  EXPECT_FALSE(pool->HasRoom(WorkerPool::kNormal));
  EXPECT_FALSE(Submit('x', WorkerPool::kNormal));
  EXPECT_TRUE(Submit('c', WorkerPool::kNormal, 0, true));
  EXPECT_TRUE(Submit('D', WorkerPool::kUrgent));
  EXPECT_TRUE(Submit('E', WorkerPool::kUrgent));
  EXPECT_FALSE(Submit('X', WorkerPool::kUrgent));
  EXPECT_EQ(pool->Waiting(WorkerPool::kNormal), 3);
  EXPECT_EQ(Release(), "DEabc");
}

TEST_F(BusyPool, DoorsNeverStarveEnrolment) {
  EXPECT_TRUE(Submit('a', WorkerPool::kNormal));
  for (int door = 0; door < 17; ++door) EXPECT_TRUE(Submit('D', WorkerPool::kUrgent, 0, true));
  EXPECT_EQ(Release(), "DDDDDDDDDDDDDDDaDD");
}

TEST_F(BusyPool, BytesAreBoundedToo) {
  EXPECT_TRUE(Submit('A', WorkerPool::kUrgent, 60));
  EXPECT_FALSE(Submit('X', WorkerPool::kUrgent, 41));
  EXPECT_TRUE(Submit('B', WorkerPool::kUrgent, 40));
  EXPECT_EQ(Release(), "AB");
}

}  // namespace
}  // namespace lintel
