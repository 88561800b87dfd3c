#include <gtest/gtest.h>

#include <random>
#include <string>

#include "client/door/motion.h"
#include "client/door/unlock_guard.h"
#include "client/door/video/capture_clock.h"

namespace lintel::door {
namespace {

using std::chrono::milliseconds;

const Instant kStart = Instant() + std::chrono::hours(1);

// Each character is a quarter of a second: a letter is that person's match, '=' somebody at the
// door, '.' nobody, ' ' no reply and '!' a broken stream. Returns those who were let in.
std::string Unlocks(const std::string& timeline) {
  UnlockGuard guard;
  std::string unlocks;
  Instant now = kStart;
  for (const char step : timeline) {
    now += milliseconds(250);
    if (step == '!') guard.Interrupt();
    if (step == '!' || step == ' ') continue;
    guard.Observe(step != '.', now);
    if (std::isalpha(step) != 0 && guard.Allow({step}, now)) unlocks += step;
  }
  return unlocks;
}

std::string Repeat(char step, int seconds) { return std::string(4 * seconds, step); }

TEST(UnlockGuard, UnlocksAgainOnlyAfterAnEmptySecondOrSomebodyElse) {
  EXPECT_EQ(Unlocks("=A==A...=A"), "A");
  EXPECT_EQ(Unlocks("=A...=...=A"), "A");
  EXPECT_EQ(Unlocks("=A.....=A"), "AA");
  EXPECT_EQ(Unlocks("=A.   .=A"), "AA");
  EXPECT_EQ(Unlocks("=A=B=A"), "ABA");
  EXPECT_EQ(Unlocks("=A" + Repeat('=', 100) + "A"), "A");
}

TEST(UnlockGuard, AGapIsNoEvidenceOfLeaving) {
  EXPECT_EQ(Unlocks("=A=!=A"), "A");
  EXPECT_EQ(Unlocks("=A...!...=A"), "A");
  EXPECT_EQ(Unlocks("=A." + Repeat(' ', 10) + ".=A"), "A");
  EXPECT_EQ(Unlocks("=A" + Repeat('=', 100) + "!=A" + Repeat('=', 100) + "!=A"), "A");
}

TEST(UnlockGuard, NobodyIsHeldOffForLongAfterAFault) {
  EXPECT_EQ(Unlocks("=A" + Repeat('!', 28) + "=A"), "A");
  EXPECT_EQ(Unlocks("=A" + Repeat('!', 30) + "=A"), "AA");
  EXPECT_EQ(Unlocks("=A" + Repeat(' ', 30) + "=A"), "AA");
}

TEST(UnlockGuard, ARestartIsAFaultLikeAnyOther) {
  for (const int seconds : {1, 29, 30}) {
    UnlockGuard guard;
    guard.Resume("A", kStart);
    const Instant now = kStart + std::chrono::seconds(seconds);
    guard.Observe(true, now);
    EXPECT_EQ(guard.Allow("A", now), seconds == 30);
  }
}

// The age that the clock gives a frame, in milliseconds, or -1 if it gives none.
int64_t Age(CaptureClock& clock, int64_t stamped_ms, int64_t arrival_ms) {
  const Instant arrival = kStart + milliseconds(arrival_ms);
  const auto captured = clock.Captured(milliseconds(stamped_ms), arrival);
  return captured ? (arrival - *captured) / milliseconds(1) : -1;
}

TEST(CaptureClock, KnowsTheAgeOfFramesAfterAFreeze) {
  CaptureClock clock;
  for (int t = 0; t < 1000; t += 40) EXPECT_EQ(Age(clock, 77'000 + t, t), t < 500 ? -1 : 0);
  for (int t = 1000; t < 3500; t += 40) EXPECT_NEAR(Age(clock, 77'000 + t, 3500), 3500 - t, 5);
}

TEST(CaptureClock, TrustsNoBacklogAtTheStart) {
  for (const int speed : {2, 5, 50}) {
    CaptureClock clock;
    for (int t = 0; t < 5000 * speed / (speed - 1); t += 40) {
      EXPECT_EQ(Age(clock, t, t / speed), -1) << speed;
    }
  }
}

TEST(CaptureClock, StuckTimestampsGrowOld) {
  CaptureClock clock;
  for (int t = 0; t < 3000; t += 40) Age(clock, std::min(t, 1000), t);
  EXPECT_NEAR(Age(clock, 1000, 3000), 2000, 5);
}

TEST(CaptureClock, FollowsADriftingCameraThroughJitterForHours) {
  std::mt19937 random(1);
  for (const double rate : {0.9997, 1.0003}) {
    CaptureClock clock;
    for (int64_t t = 0; t < 3 * 3'600'000; t += 100) {
      const auto delay = static_cast<int64_t>(random() % 90);
      const int64_t age = Age(clock, std::llround(rate * t), t + delay);
      ASSERT_TRUE(t < 10'000 || (age >= 0 && std::abs(age - delay) < 30)) << t << ' ' << age;
    }
  }
}

Thumbnail Wall() { return {85, std::vector<float>(85 * Thumbnail::kRows, 100)}; }

Thumbnail WithPatch(Thumbnail wall, int left, int top, int columns, int rows) {
  for (int y = top; y < top + rows; ++y) {
    for (int x = left; x < left + columns; ++x) wall.cells[y * wall.columns + x] += 40;
  }
  return wall;
}

TEST(Moved, NotForNoise) {
  std::mt19937 random(2);
  std::normal_distribution<float> noise(100, 12.0F / 8);  // Twelve levels a pixel.
  for (int trial = 0; trial < 200; ++trial) {
    Thumbnail before = Wall();
    Thumbnail now = Wall();
    for (float& cell : before.cells) cell = noise(random);
    for (float& cell : now.cells) cell = noise(random);
    ASSERT_FALSE(Moved(before, now, {}));
  }
}

TEST(Moved, NotForALineOfText) {
  for (int top = 0; top < 44; ++top)
    EXPECT_FALSE(Moved(Wall(), WithPatch(Wall(), 5, top, 60, 4), {}));
  for (const int top : {1, 43}) {
    EXPECT_FALSE(Moved(Wall(), WithPatch(Wall(), 5, top, 60, 4), {.min_face_height = 0.05}));
  }
}

TEST(Moved, ForTheEdgeOfAFaceAnywhereNearTheZone) {
  const ViewRules rules{.zone = {0.4, 0, 0.6, 1}};
  for (int top = 0; top <= 40; ++top) {
    for (int left = 0; left < 85; ++left) {
      EXPECT_EQ(Moved(Wall(), WithPatch(Wall(), left, top, 1, 8), rules), left >= 26 && left < 59);
    }
  }
  EXPECT_TRUE(Moved(Wall(), WithPatch(Wall(), 40, 20, 2, 2), {.min_face_height = 0.05}));
}

}  // namespace
}  // namespace lintel::door
