#include "core/access/refused_tokens.h"

#include "core/access/audit_log.h"
#include "tests/core/site/site.h"

namespace lintel::testing {
namespace {

TEST(RefusedTokens, AFloodIsCountedAndHidesNoOtherToken) {
  Site site;
  RefusedTokens refused;
  auto now = std::chrono::steady_clock::now();
  const auto refuse = [&](RecordNumber token) {
    refused.Record(site.engine(), token, PermissionDenied("ROLE_FORBIDDEN", ""), "Backup", "peer",
                   now);
  };
  for (int guess = 0; guess < 1000; ++guess) refuse(0);
  refuse(7);
  now += std::chrono::minutes(1);
  refuse(0);
  ASSERT_OK(site.engine().FlushAudit());
  const auto events =
      Must(ReadAudit(*Must(site.engine().Connect()), {.actions = {Action::kRefuseToken}}));
  ASSERT_EQ(events.size(), RefusedTokens::kEventsPerMinute + 2);
  EXPECT_EQ(TextOf(*site.engine().state(), events[0]).details.unrecorded, 990);
  EXPECT_EQ(events[1].token, 7);
}

}  // namespace
}  // namespace lintel::testing
