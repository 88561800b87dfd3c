#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "core/site/engine.h"

namespace lintel {

// The name of the token that the server writes to admin.token.
inline constexpr const char* kAdminName = "admin";

// The token that has this secret. It may be revoked or expired: State::CheckToken says.
absl::StatusOr<std::shared_ptr<const Token>> FindToken(const State& state, std::string_view secret);

// PERMISSION_DENIED if the token is bound to other galleries.
absl::Status CheckReach(const Token& token, const std::string& gallery_id);

struct TokenCreated {
  int64_t revision = 0;
  std::string secret;
  bool kept_rules = false;  // Of a revoked door with the same name.
  bool locked_down = false;
};

// Uses the name, role and restrictions in `token`. Only the hash of the secret is stored.
absl::StatusOr<TokenCreated> CreateToken(Engine& engine, const Caller& caller, Token token);

// Returns the revision.
absl::StatusOr<int64_t> RevokeToken(Engine& engine, const Caller& caller, const std::string& name);

// Within a write.
absl::Status RevokeToken(Edit& edit, Token token);

// On the first start and after a restore no admin token works. This then makes one, as
// ResetAdminToken does, and returns true.
absl::StatusOr<bool> EnsureAdminToken(Engine& engine, const std::filesystem::path& file);

// Revokes the token "admin", if there is one, and writes its successor's secret to `file`.
absl::Status ResetAdminToken(Engine& engine, const std::filesystem::path& file);

}  // namespace lintel
