#include "client/cli/dates.h"

#include <fmt/format.h>

#include <random>
#include <string>

#include "tests/support/support.h"

namespace lintel::cli {
namespace {

// The instant in UTC, or the reason for refusing it. The site is an hour east of Greenwich.
std::string ReadDate(const std::string& text, DayEdge edge = DayEdge::kStart,
                     DateOrder order = DateOrder::kUnknown) {
  const auto time = ParseDate(text, edge, order, absl::FixedTimeZone(3600));
  return time.ok() ? absl::FormatTime("%Y-%m-%d %H:%M:%S", *time, absl::UTCTimeZone())
                   : ReasonOf(time.status());
}

TEST(DatesTest, ABareDateIsAWholeLocalDay) {
  for (const char* text : {"2030-12-31", "2030/12/31", "2030.12.31", "31.12.2030", "12/31/2030",
                           "31 Dec 2030", "31-DEC-2030", "December 31, 2030", "２０３０-12-31 "}) {
    EXPECT_EQ(ReadDate(text), "2030-12-30 23:00:00") << text;
    EXPECT_EQ(ReadDate(text, DayEdge::kEnd), "2030-12-31 23:00:00") << text;
  }
}

TEST(DatesTest, ADayOnWhichClocksChangeStillEndsAtMidnight) {
  SKIP_WITHOUT("/usr/share/zoneinfo/Europe/Berlin");
  absl::TimeZone berlin;
  ASSERT_TRUE(absl::LoadTimeZone("Europe/Berlin", &berlin));
  const auto edge = [&](DayEdge which) {
    return testing::Must(ParseDate("2024-03-31", which, DateOrder::kUnknown, berlin));
  };
  EXPECT_EQ(edge(DayEdge::kEnd) - edge(DayEdge::kStart), absl::Hours(23));
}

TEST(DatesTest, ATimeIsExact) {
  for (const char* text : {"2030-06-01T17:30:00Z", "2030-06-01t17:30:00.000z",
                           "2030-06-01T23:00:00+05:30", "2030-06-01T23:00:00+0530",
                           "2030-06-01 18:30", "2030-06-01 6:30 PM", "2030-06-01 17:30:00 UTC"}) {
    EXPECT_EQ(ReadDate(text, DayEdge::kEnd), "2030-06-01 17:30:00") << text;
  }
}

TEST(DatesTest, TheLastDayOfTheCalendarFitsATimestamp) {
  EXPECT_EQ(ToTimestamp(testing::Must(ParseDate("9999-12-31", DayEdge::kEnd, DateOrder::kUnknown,
                                                absl::FixedTimeZone(-3600))))
                .seconds(),
            253402300799);
}

TEST(DatesTest, RefusesWhatIsNoDate) {
  for (const char* text :
       {"", "soon", "2030-02-30", "2030-13-01", "31/12/30", "10-11-12", "45000", "31122030", "2030",
        "0030-01-01", "infinite-future", "2030-01-01 10:00 EST"}) {
    EXPECT_EQ(ReadDate(text), "BAD_DATE") << text;
  }
  EXPECT_EQ(ReadDate("12/31/2030", DayEdge::kStart, DateOrder::kDayFirst), "BAD_DATE");
}

TEST(DatesTest, NeverGuessesTheOrderOfDayAndMonth) {
  std::mt19937 random(1);
  for (int i = 0; i < 300; ++i) {
    const absl::CivilDay day = absl::CivilDay(2020, 1, 1) + random() % 5000;
    const std::string right = ReadDate(absl::FormatCivilTime(day));
    const std::string dmy = fmt::format("{:02}/{:02}/{}", day.day(), day.month(), day.year());
    const std::string mdy = fmt::format("{}/{}/{}", day.month(), day.day(), day.year());
    const bool ambiguous = day.day() <= 12 && day.day() != day.month();
    EXPECT_EQ(ReadDate(dmy), ambiguous ? "AMBIGUOUS_DATE" : right);
    EXPECT_EQ(ReadDate(mdy), ambiguous ? "AMBIGUOUS_DATE" : right);
    EXPECT_EQ(ReadDate(dmy, DayEdge::kStart, DateOrder::kDayFirst), right);
    EXPECT_EQ(ReadDate(mdy, DayEdge::kStart, DateOrder::kMonthFirst), right);
  }
}

TEST(DatesTest, ADurationNeedsItsUnit) {
  EXPECT_EQ(testing::Must(ParseDuration("30d")), absl::Hours(720));
  EXPECT_EQ(testing::Must(ParseDuration("1h30m")), absl::Minutes(90));
  for (const char* text : {"30", "d", "-1d", "inf", "1h1d", ""})
    EXPECT_REASON(ParseDuration(text), "BAD_DURATION") << text;
}

}  // namespace
}  // namespace lintel::cli
