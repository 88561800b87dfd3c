#include "core/base/time.h"

#include <gtest/gtest.h>

namespace lintel {
namespace {

TEST(Time, ParsesRfc3339AndNothingElse) {
  const Time time = FromMicros(1'800'000'000'000'000);
  EXPECT_EQ(ParseRfc3339(FormatTime(time)), time);
  EXPECT_EQ(ParseRfc3339("1970-01-01T01:00:00.25+01:00"), FromMicros(250'000));
  for (const char* text : {"", "..", "2030-12-31", "infinite-future", "infinite-past"}) {
    EXPECT_FALSE(ParseRfc3339(text).has_value()) << text;
  }
}

}  // namespace
}  // namespace lintel
