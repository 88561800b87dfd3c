#include "server/api/paging.h"

#include "tests/support/support.h"

namespace lintel::testing {
namespace {

TEST(Page, TakesOnlyItsOwnListsTokens) {
  const Page first = Must(Page::Parse("people.4", 0, ""));
  EXPECT_EQ(first.size, 100);
  EXPECT_EQ(Must(Page::Parse("people.4", 5000, first.TokenAfter(17))).last, 17);
  EXPECT_EQ(Must(Page::Parse("people.4", 5000, "")).size, 1000);
  EXPECT_REASON(Page::Parse("people.4", -1, ""), "INVALID_FIELD");
  for (const char* token : {"people.5.17", "people.4.", "people.4.-1", "people.4.17x", "17", ".",
                            "people.4.99999999999999999999"}) {
    EXPECT_REASON(Page::Parse("people.4", 0, token), "INVALID_PAGE_TOKEN") << token;
  }
}

}  // namespace
}  // namespace lintel::testing
