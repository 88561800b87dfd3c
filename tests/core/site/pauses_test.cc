#include "core/door/pauses.h"

#include <gtest/gtest.h>

#include <cctype>
#include <string>
#include <string_view>

namespace lintel {
namespace {

using std::chrono::seconds;

Attempt AttemptBy(int face, Time time) {
  Attempt attempt{.door = 1, .gallery = 1, .time = time, .face = Template(128), .same_above = 0.4};
  attempt.face[face] = 1;
  return attempt;
}

// Plays a door, and writes P under each try that is paused. A small letter is a face that fails,
// and a capital the same face when it would be admitted. A dot is ten seconds.
std::string PlayTries(std::string_view tries) {
  Pauses pauses;
  Time time;
  std::string paused;
  for (const char each : tries) {
    const auto outcome =
        std::isupper(each) != 0 ? Pauses::Outcome::kRecognised : Pauses::Outcome::kFailed;
    if (each == '.') time += seconds(10);
    paused +=
        each != '.' && pauses.Record(AttemptBy(std::tolower(each), time), outcome) ? 'P' : ' ';
  }
  return paused;
}

TEST(Pauses, HoldOneFaceForHalfAMinuteAfterFiveFailures) {
  // clang-format off
  EXPECT_EQ(PlayTries("aaaaaABb..A.A"),
                      "    PP    P  ");
  // Trying on does not lengthen it, and the count starts again.
  EXPECT_EQ(PlayTries("aaaaa.a.a.aaaaa"),
                      "    P P P     P");
  // Neither other faces nor short waits reset the count.
  EXPECT_EQ(PlayTries("abBa.....acaa"),
                      "            P");
  // A match does, and so does a minute.
  EXPECT_EQ(PlayTries("aaaaAaaaa......aaaa"),
                      "                   ");
  // clang-format on
}

bool FailsIntoAPause(Pauses& pauses, const Attempt& attempt, size_t times) {
  bool paused = false;
  for (size_t i = 0; i < times; ++i) paused = pauses.Record(attempt, Pauses::Outcome::kFailed);
  return paused;
}

TEST(Pauses, AreKeptByDoorAndGalleryAndEndIfTheClockGoesBack) {
  Pauses pauses;
  const Attempt paused = AttemptBy(0, Time(std::chrono::days(1)));
  ASSERT_TRUE(FailsIntoAPause(pauses, paused, 5));
  for (RecordNumber Attempt::* where : {&Attempt::door, &Attempt::gallery}) {
    Attempt elsewhere = paused;
    elsewhere.*where = 2;
    EXPECT_FALSE(pauses.Record(elsewhere, Pauses::Outcome::kRecognised));
  }
  EXPECT_TRUE(pauses.Record(paused, Pauses::Outcome::kRecognised));
  EXPECT_FALSE(pauses.Record(AttemptBy(0, Time()), Pauses::Outcome::kRecognised));
}

TEST(Pauses, ACrowdOfOtherFacesDoesNotClearOne) {
  Pauses pauses;
  ASSERT_FALSE(FailsIntoAPause(pauses, AttemptBy(0, Time()), 4));
  for (int face = 1; face < 128; ++face) FailsIntoAPause(pauses, AttemptBy(face, Time()), 1);
  EXPECT_TRUE(FailsIntoAPause(pauses, AttemptBy(0, Time()), 1));
}

TEST(Pauses, GoByTheNearestPersonWithoutAnEmbedding) {
  Pauses pauses;
  ASSERT_TRUE(FailsIntoAPause(pauses, {.nearest = 7}, 5));
  EXPECT_FALSE(pauses.Record({.nearest = 8}, Pauses::Outcome::kRecognised));
  EXPECT_TRUE(pauses.Record({.nearest = 7}, Pauses::Outcome::kRecognised));
}

}  // namespace
}  // namespace lintel
