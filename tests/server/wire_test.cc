#include "server/api/wire.h"

#include <gmock/gmock.h>

#include "lintel/v1/import.pb.h"
#include "tests/support/support.h"

namespace lintel::testing {
namespace {

// Empty if the request is within the limits.
std::string WhyRefused(const v1::ImportPeopleRequest& sent, size_t max_text_bytes = 16 << 20) {
  v1::ImportPeopleRequest parsed;
  return std::string(ParseBinary(sent.SerializeAsString(), parsed, max_text_bytes).message());
}

TEST(Wire, AnErrorQuotesTheLimitThatWasPassed) {
  using ::testing::HasSubstr;
  v1::ImportPeopleRequest wide;
  for (int field = 0; field < 200'000; ++field) wide.add_filters();
  EXPECT_EQ(WhyRefused(wide), "");
  EXPECT_THAT(WhyRefused(wide, 64 << 10), HasSubstr("64 KiB"));
  wide.add_filters();
  EXPECT_THAT(WhyRefused(wide), HasSubstr("200000 fields"));

  v1::ImportPeopleRequest deep;
  v1::ImportEntry& entry = *deep.add_entries();
  for (int item = 0; item < 2'100'000; ++item) entry.add_absent_labels();
  EXPECT_THAT(WhyRefused(deep), HasSubstr("2100000 items"));
}

}  // namespace
}  // namespace lintel::testing
