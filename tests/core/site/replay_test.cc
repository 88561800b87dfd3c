#include "core/people/replay.h"

#include "core/access/audit_log.h"
#include "core/access/tokens.h"
#include "tests/core/site/site.h"

namespace lintel::testing {
namespace {

TEST(Replay, RepeatsALockdownOfAllDoorsOnAdminTokensToo) {
  Site site;
  const auto create = [&](const std::string& name, Role role) {
    return Must(CreateToken(site.engine(), {}, {.name = name, .role = role})).secret;
  };
  const auto token = [&](const std::string& secret) {
    return Must(FindToken(*site.engine().state(), secret));
  };
  const auto logged = [&](const std::string& secret, const FieldChange& change) {
    return LoggedEvent{.action = Action::kUpdateDoor,
                       .subject_ref = SubjectRef(token(secret)->number, token(secret)->create_time),
                       .changes = {change}};
  };
  const std::string door = create("door", Role::kDoor);
  const std::string admin = create("terminal", Role::kAdmin);
  const std::string reopened = create("reopened", Role::kAdmin);
  const auto roll_back = [](Edit& edit) { return edit.store.MarkAsRolledBack(edit.now); };
  ASSERT_OK(site.engine().Write({}, roll_back));

  const FieldChange lock{"lockdown", std::nullopt, "true"};
  const FieldChange reopen{"lockdown", "true", std::nullopt};
  const Replayed replayed = Must(ReplayAuditEvents(
      site.engine(), 0,
      {logged(door, lock), logged(admin, lock), logged(reopened, lock), logged(reopened, reopen)}));
  EXPECT_TRUE(token(door)->rules.lockdown);
  EXPECT_TRUE(token(admin)->rules.lockdown);
  EXPECT_FALSE(token(reopened)->rules.lockdown);
  EXPECT_EQ(replayed.doors_locked_down, 1);
}

TEST(Replay, PassesALockdownOnToTheAdminTokenThatARestoreMade) {
  Site site;
  const auto admin = [&] {
    const std::shared_ptr<const State> state = site.engine().state();
    return *state->tokens.Find(*state->live_token_numbers.Find(kAdminName));
  };
  const TempFolder folder;
  ASSERT_OK(ResetAdminToken(site.engine(), folder.path() / "admin.token"));
  const LoggedEvent lock{.action = Action::kUpdateDoor,
                         .subject_ref = SubjectRef(admin()->number, admin()->create_time),
                         .changes = {{"lockdown", std::nullopt, "true"}}};
  const auto roll_back = [](Edit& edit) { return edit.store.MarkAsRolledBack(edit.now); };
  ASSERT_OK(site.engine().Write({}, roll_back));
  ASSERT_OK(ResetAdminToken(site.engine(), folder.path() / "admin.token"));

  ASSERT_OK(ReplayAuditEvents(site.engine(), 0, {lock}));
  EXPECT_TRUE(admin()->rules.lockdown);
  ASSERT_OK(ResetAdminToken(site.engine(), folder.path() / "admin.token"));
  EXPECT_TRUE(admin()->rules.lockdown);
}

}  // namespace
}  // namespace lintel::testing
