#include "core/access/tokens.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/access/doors.h"
#include "core/base/files.h"
#include "core/site/codec.h"
#include "core/site/validation.h"

namespace lintel {
namespace {

constexpr int kDefaultSearchesPerMinute = 300;

// The prefix lets secret scanners find a leaked token. With 256 random bits a fast hash is enough.
std::string NewSecret() { return "lintel_" + ToHex(AsBytes(RandomKey())); }

absl::Status CheckNewToken(const Token& token) {
  RETURN_IF_ERROR(CheckName("The token's name", token.name));
  RETURN_IF_ERROR(CheckRange("The number of gallery_ids", std::ssize(token.gallery_ids), 0, 64));
  RETURN_IF_ERROR(CheckLabels("required_labels", token.required_labels));
  RETURN_IF_ERROR(CheckRange("searches_per_minute", token.searches_per_minute, 0, 60'000));
  if (token.role != Role::kDoor && (!token.required_labels.empty() || token.liveness_exempt ||
                                    token.searches_per_minute != 0 || token.rules != DoorRules())) {
    return InvalidArgument(
        "INVALID_FIELD",
        "required_labels, liveness_exempt, searches_per_minute and rules are for doors. "
        "Set the role to ROLE_DOOR, or leave them out.");
  }
  RETURN_IF_ERROR(CheckDoorRules(token.rules));
  if (!token.required_labels.empty() && !token.rules.allow.empty()) {
    return InvalidArgument("INVALID_FIELD", "Give required_labels or rules.allow, not both.");
  }
  RETURN_IF_ERROR(CheckLabels("confined_labels", token.confined_labels));
  if (token.role != Role::kEnroller && token.IsConfined()) {
    return InvalidArgument("INVALID_FIELD",
                           "confined_labels and max_validity are for enrollers. Set the role to "
                           "ROLE_ENROLLER, or leave them out.");
  }
  if (token.max_validity &&
      (*token.max_validity <= Duration() || *token.max_validity > std::chrono::years(100))) {
    return InvalidArgument("INVALID_FIELD", "max_validity must be from a second to 100 years.");
  }
  return absl::OkStatus();
}

// Completes `token` as it is stored. One that is made during a lockdown of all doors starts locked
// down, so that replacing a door's secret meanwhile does not reopen it.
absl::Status AddToken(Edit& edit, Token& token, std::string_view secret) {
  if (CanAdmit(token) && IsSiteLockedDown(edit.state)) token.rules.lockdown = true;
  token.secret_hash = Sha256(secret);
  token.create_time = edit.now;
  ASSIGN_OR_RETURN(token.number, edit.store.Add(RecordKind::kToken, 0, Encode(token)));
  return edit.Audit(Action::kCreateToken, token);
}

// The newest token that had this name, if it was a door's.
const Token* FindFormerDoor(const State& state, const std::string& name) {
  const Token* newest = nullptr;
  state.tokens.ForEach([&](const auto& token) {
    if (token->name == name && (newest == nullptr || token->number > newest->number))
      newest = token.get();
  });
  return newest != nullptr && newest->role == Role::kDoor ? newest : nullptr;
}

// Revoking a door's token and creating it again is how a lost secret is replaced, and that must not
// open the door to more people. So each rule stays unless the caller gives that rule, and only
// UpdateDoors lifts one. Returns whether anything was kept.
absl::StatusOr<bool> KeepFormerRules(const State& state, Token& door) {
  const Token* former = FindFormerDoor(state, door.name);
  if (former == nullptr) return false;
  // The command that first made the door, run again, would undo what UpdateDoors has set since.
  if (!door.required_labels.empty() && !former->rules.allow.empty()) {
    return InvalidArgument(
        "INVALID_FIELD",
        fmt::format("The door \"{0}\" keeps the labels that it was last set to allow. Leave out "
                    "required_labels (--require), and change them with `lintel door set {0}`.",
                    door.name));
  }
  const DoorRules given = RulesOf(door);
  if (given.allow.empty()) door.required_labels = former->required_labels;
  const auto keep_unless_given = [&](auto rule) {
    if (given.*rule == DoorRules().*rule) door.rules.*rule = former->rules.*rule;
  };
  keep_unless_given(&DoorRules::allow);
  keep_unless_given(&DoorRules::hours);
  keep_unless_given(&DoorRules::closed_dates);
  keep_unless_given(&DoorRules::time_zone);
  keep_unless_given(&DoorRules::lockdown);
  keep_unless_given(&DoorRules::min_face_height);
  keep_unless_given(&DoorRules::zone);
  keep_unless_given(&DoorRules::reveal_cards);
  keep_unless_given(&DoorRules::hold_refused_minutes);
  return RulesOf(door) != given;
}

absl::Status ReplaceAdmin(Edit& edit, const std::filesystem::path& file) {
  if (const RecordNumber* old = edit.state.live_token_numbers.Find(kAdminName)) {
    RETURN_IF_ERROR(RevokeToken(edit, **edit.state.tokens.Find(*old)));
  }
  const std::string secret = NewSecret();
  Token admin{.name = kAdminName, .role = Role::kAdmin};
  RETURN_IF_ERROR(AddToken(edit, admin, secret));
  // Before the commit, so that no crash leaves an admin whose secret nobody has.
  return WritePrivateFile(file, secret + "\n");
}

// An admin token with an expiry does not count, because the site would later be left without one.
bool HasWorkingAdminBesides(const State& state, RecordNumber other) {
  bool found = false;
  state.tokens.ForEach([&](const auto& token) {
    found = found ||
            (token->number != other && token->role == Role::kAdmin && token->gallery_ids.empty() &&
             !token->expire_time && state.CheckToken(token->number, Time()).ok());
  });
  return found;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Token>> FindToken(const State& state,
                                                       std::string_view secret) {
  const Key hash = Sha256(secret);
  // Only the first half finds the token, so that timing tells nothing about the rest.
  const RecordNumber* number = state.token_numbers_by_hash.Find(HashPrefix(hash));
  if (number == nullptr || !EqualInConstantTime((*state.tokens.Find(*number))->secret_hash, hash)) {
    return Error(absl::StatusCode::kUnauthenticated, "TOKEN_INVALID",
                 "This server has no such token. The first one is in admin.token in the server's "
                 "data folder; an admin makes others with `lintel token create`.");
  }
  return *state.tokens.Find(*number);
}

absl::Status CheckReach(const Token& token, const std::string& gallery_id) {
  if (token.gallery_ids.empty() || std::ranges::count(token.gallery_ids, gallery_id) > 0) {
    return absl::OkStatus();
  }
  return PermissionDenied(
      "GALLERY_FORBIDDEN",
      fmt::format("The token \"{}\" is bound to: {}. Name one of those galleries.", token.name,
                  fmt::join(token.gallery_ids, ", ")));
}

absl::StatusOr<TokenCreated> CreateToken(Engine& engine, const Caller& caller, Token token) {
  RETURN_IF_ERROR(CheckNewToken(token));
  if (token.role == Role::kDoor && token.searches_per_minute == 0) {
    token.searches_per_minute = kDefaultSearchesPerMinute;
  }
  TokenCreated created{.secret = NewSecret()};
  const auto add = [&](Edit& edit) -> absl::Status {
    if (token.expire_time && *token.expire_time <= edit.now) {
      return InvalidArgument("INVALID_FIELD", "expire_time has passed. Give a later one, or none.");
    }
    for (const std::string& id : token.gallery_ids) {
      RETURN_IF_ERROR(edit.state.FindGallery(id).status());
    }
    if (edit.state.live_token_numbers.Find(token.name) != nullptr) {
      return AlreadyExists("TOKEN_EXISTS",
                           fmt::format("There is a token \"{}\" already. Choose another name. To "
                                       "replace its secret, revoke it and create it again.",
                                       token.name));
    }
    if (edit.state.live_token_numbers.size() >= kMaxLiveTokens) {
      return ResourceExhausted(
          "TOO_MANY_TOKENS",
          fmt::format("A server holds at most {} tokens. Revoke one first.", kMaxLiveTokens));
    }
    Token added = token;
    if (added.role == Role::kDoor) {
      ASSIGN_OR_RETURN(created.kept_rules, KeepFormerRules(edit.state, added));
    }
    RETURN_IF_ERROR(AddToken(edit, added, created.secret));
    created.locked_down = added.rules.lockdown;
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(created.revision, RevisionOf(engine.Write(caller, add)));
  return created;
}

absl::StatusOr<int64_t> RevokeToken(Engine& engine, const Caller& caller, const std::string& name) {
  RETURN_IF_ERROR(CheckName("The token's name", name));
  return RevisionOf(engine.Write(caller, [&](Edit& edit) {
    const RecordNumber* number = edit.state.live_token_numbers.Find(name);
    if (number == nullptr) {
      return NotFound("TOKEN_NOT_FOUND",
                      fmt::format("There is no live token \"{}\". ListTokens shows them.", name));
    }
    if (!HasWorkingAdminBesides(edit.state, *number)) {
      return FailedPrecondition(
          "LAST_ADMIN_TOKEN",
          "This is the last admin token that neither is bound to galleries nor "
          "expires. Create another one first.");
    }
    return RevokeToken(edit, **edit.state.tokens.Find(*number));
  }));
}

absl::Status RevokeToken(Edit& edit, Token token) {
  token.revoke_time = edit.now;
  RETURN_IF_ERROR(edit.store.Replace({token.number, RecordKind::kToken}, Encode(token)));
  return edit.Audit(Action::kRevokeToken, token);
}

absl::StatusOr<bool> EnsureAdminToken(Engine& engine, const std::filesystem::path& file) {
  // A start must not need a write: the disk may be full.
  if (HasWorkingAdminBesides(*engine.state(), 0)) return false;
  bool made = false;
  const auto ensure = [&](Edit& edit) {
    made = !HasWorkingAdminBesides(edit.state, 0);
    return made ? ReplaceAdmin(edit, file) : absl::OkStatus();
  };
  RETURN_IF_ERROR(engine.Write({}, ensure).status());
  return made;
}

absl::Status ResetAdminToken(Engine& engine, const std::filesystem::path& file) {
  return engine.Write({}, [&](Edit& edit) { return ReplaceAdmin(edit, file); }).status();
}

}  // namespace lintel
