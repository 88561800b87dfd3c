#include "core/site/guarded_clock.h"

#include <random>

#include "tests/support/support.h"

namespace lintel::testing {
namespace {

using std::chrono::days;
using std::chrono::hours;
using std::chrono::minutes;

// Servers on one store, whose clocks can be wrong. Each stores its time once a minute.
class ClockTest : public ::testing::Test {
 protected:
  struct Server {
    Duration error{};
    std::optional<GuardedClock> clock;
  };

  void Start(Server& server) {
    server.clock.emplace(GuardedClock::Sources{
        [&] { return truth + server.error; }, [&] { return truth.time_since_epoch(); },
        [&] {
          return has_ntp && server.error == Duration() ? std::optional(truth) : std::nullopt;
        }});
    Exchange(server);
  }
  void Exchange(Server& server) {
    if (stored) server.clock->ObserveStoreTime(*stored, confirmations);
    if (const auto time = server.clock->TimeToStore()) stored = std::max(stored, time);
  }
  void Pass(Duration length) {
    for (const Time end = truth + length; truth < end;) {
      truth += minutes(1);
      for (Server* server : {&one, &other}) {
        if (server->clock) Exchange(*server);
      }
    }
  }
  void StopFor(Duration length) {
    one.clock.reset();
    Pass(length);
    Start(one);
  }
  void Confirm(Server& server) {
    stored = truth + server.error;
    server.clock->ObserveStoreTime(*stored, ++confirmations);
  }
  ClockReading Reading() { return one.clock->Read(); }

  void SetUp() override {
    Start(one);
    Pass(hours(1));
  }

  Time truth = FromMicros(1'800'000'000'000'000);
  std::optional<Time> stored;
  int64_t confirmations = 0;
  bool has_ntp = true;
  Server one, other;
};

TEST_F(ClockTest, AWeekendOffTroublesNoDoorAndDelaysErasureByAnHour) {
  const Time stopped = truth;
  StopFor(days(3));
  EXPECT_FALSE(Reading().suspect);
  EXPECT_EQ(Reading().earliest(), truth);
  EXPECT_EQ(Reading().certain(), stopped);
  Pass(hours(1));
  EXPECT_EQ(Reading().certain(), truth);
  EXPECT_EQ(stored, truth);
}

TEST_F(ClockTest, AfterAStopDoorsGoByBothTimesUntilNtpAnswersOrAnHourHasPassed) {
  has_ntp = false;
  const Time stopped = truth;
  StopFor(days(3));
  EXPECT_REASON(Reading().CheckTrusted(), "CLOCK_SUSPECT");
  EXPECT_EQ(Reading().earliest(), stopped);
  has_ntp = true;
  EXPECT_EQ(Reading().earliest(), truth);
  has_ntp = false;
  Pass(hours(1));
  EXPECT_OK(Reading().CheckTrusted());
}

TEST_F(ClockTest, AJumpOfHoursIsSuspectUnlessTheServerHasJustStarted) {
  one.error = hours(9);
  Pass(hours(2));
  EXPECT_EQ(Reading().earliest(), truth);
  EXPECT_TRUE(Reading().suspect);

  // It boots with the time at which it stopped, and then hears from NTP.
  one.error = {};
  Pass(minutes(1));
  one.error = -days(2);
  StopFor(days(2));
  Pass(minutes(2));
  one.error = {};
  EXPECT_FALSE(Reading().suspect);
}

TEST_F(ClockTest, ALongStopIsTrustedAfterThreeSteadyDays) {
  StopFor(days(20));
  Pass(days(2));
  one.error = hours(1);  // Not steady, so the three days begin again.
  Pass(days(2));
  EXPECT_REASON(Reading().CheckTrusted(), "CLOCK_SUSPECT");
  Pass(days(1) + minutes(1));
  EXPECT_OK(Reading().CheckTrusted());
}

TEST_F(ClockTest, AClockThatIsBehindIsNeverTrustedUnasked) {
  one.error = -days(30);
  Pass(days(40));
  StopFor({});
  EXPECT_TRUE(Reading().suspect);
  EXPECT_EQ(Reading().now(), truth);
}

TEST_F(ClockTest, ASmallStepBackIsMadeUpWithoutGoingBack) {
  one.error = -minutes(3);
  EXPECT_EQ(Reading().now(), truth);
  EXPECT_FALSE(Reading().suspect);
  Pass(hours(1));
  EXPECT_EQ(Reading().now(), truth + one.error);
}

TEST_F(ClockTest, AReplicaThatOthersContradictIsNeverTrusted) {
  for (const Duration error : {Duration(hours(9)), Duration(days(730))}) {
    other.error = error;
    Start(other);
    Pass(days(10));
    EXPECT_TRUE(other.clock->Read().suspect);
    EXPECT_FALSE(Reading().suspect);
    EXPECT_EQ(stored, truth);
  }
}

TEST_F(ClockTest, AConfirmationTakesEveryReplicaBackAndAnOlderReadingDoesNotUndoIt) {
  one.error = other.error = days(730);
  Confirm(one);
  Start(other);
  const Time future = *stored;
  one.error = other.error = {};
  EXPECT_TRUE(other.clock->Read().suspect);
  Confirm(one);
  one.clock->ObserveStoreTime(future, confirmations - 1);
  Pass(minutes(1));
  EXPECT_EQ(other.clock->Read().certain(), truth);
  EXPECT_EQ(Reading().certain(), truth);
}

TEST_F(ClockTest, NoShortSpellOfAWrongClockMovesTheStoreAheadOrTakesTimeBack) {
  std::mt19937 random(7);
  for (int spell = 0; spell < 500; ++spell) {
    const Time before = *stored;
    const Duration size = minutes(10) * (1 << (random() % 18));
    one.error = random() % 2 == 0 ? size : -size;
    if (random() % 2 == 0) StopFor(minutes(random() % 4));
    Pass(minutes(random() % 55));
    ASSERT_LE(Reading().certain(), truth);
    ASSERT_GE(Reading().now(), before);
    ASSERT_LE(*stored, truth);
    ASSERT_LE(Reading().earliest(), truth);
    one.error = {};
    Pass(minutes(61));
    ASSERT_EQ(Reading().certain(), truth);
  }
}

}  // namespace
}  // namespace lintel::testing
