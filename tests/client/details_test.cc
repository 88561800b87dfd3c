#include "client/cli/import/details.h"

#include <gtest/gtest.h>

namespace lintel::cli {
namespace {

constexpr absl::Time kToday = absl::FromUnixSeconds(1'900'000'000);
constexpr absl::Duration kWeek = absl::Hours(7 * 24);

Details Contractor() {
  return {"A", {{"lab", "yes"}, {"site", "north"}}, kToday - kWeek, kToday + kWeek};
}

TEST(DetailsTest, AMissingColumnKeepsAndAnEmptyCellClears) {
  EXPECT_EQ(Listed(Contractor(), {}, true), Contractor());
  const StatedDetails empty = {"", {}, true, absl::InfinitePast(), absl::InfiniteFuture()};
  EXPECT_EQ(Listed(Contractor(), empty, false), Details{});
}

TEST(DetailsTest, ALabelColumnOwnsOnlyItsKey) {
  const Details person = Listed(Contractor(), {.labels = {{"lab", ""}, {"floor", "2"}}}, false);
  EXPECT_EQ(person.labels, (decltype(person.labels){{"floor", "2"}, {"site", "north"}}));
}

TEST(DetailsTest, SomebodyWhoReturnsGetsTheDatesThatTheyHad) {
  for (const Details& person : {Contractor(), Details{}, Details{.valid_from = kToday + kWeek}}) {
    const Details absent = Absent(person, kToday + absl::Milliseconds(300));
    EXPECT_EQ(absent.valid_until, kToday);
    EXPECT_LT(absent.valid_from, absent.valid_until);
    EXPECT_EQ(Absent(absent, kToday + kWeek), absent);
    EXPECT_EQ(Listed(absent, {}, /*sync=*/false), absent);
    EXPECT_EQ(Listed(absent, {}, /*sync=*/true), person);
  }
}

TEST(DetailsTest, SyncNeverUndoesAnOperatorsExpiry) {
  const Details barred = {.valid_until = kToday - kWeek};
  EXPECT_EQ(Listed(Absent(barred, kToday), {}, true), barred);
  Details barred_while_absent = Absent({}, kToday);
  barred_while_absent.valid_until = barred.valid_until;
  EXPECT_EQ(Listed(barred_while_absent, {}, true), barred);
}

TEST(DetailsTest, NarrowingGrantsNothing) {
  const Details wider = {"B", {{"lab", "yes"}, {"site", "south"}, {"vault", "yes"}}};
  EXPECT_EQ(Narrowed(Contractor(), wider),
            (Details{"A", {{"lab", "yes"}}, kToday - kWeek, kToday + kWeek}));
  EXPECT_EQ(Narrowed(Contractor(), {.valid_until = kToday}).valid_until, kToday);
}

}  // namespace
}  // namespace lintel::cli
