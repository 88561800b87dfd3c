#include "core/access/tokens.h"
#include "server/api/convert.h"
#include "server/api/handlers.h"

namespace lintel::rpc {
namespace {

static_assert(static_cast<int>(Role::kAdmin) == v1::Role_MAX);

v1::Token TokenToProto(const Token& token) {
  v1::Token out;
  out.set_name(token.name);
  out.set_role(static_cast<v1::Role>(token.role));
  out.mutable_gallery_ids()->Add(token.gallery_ids.begin(), token.gallery_ids.end());
  ToProto(token.required_labels, *out.mutable_required_labels());
  out.set_liveness_exempt(token.liveness_exempt);
  out.set_searches_per_minute(token.searches_per_minute);
  *out.mutable_create_time() = ToProto(token.create_time);
  if (token.revoke_time) *out.mutable_revoke_time() = ToProto(*token.revoke_time);
  if (token.expire_time) *out.mutable_expire_time() = ToProto(*token.expire_time);
  ToProto(token.confined_labels, *out.mutable_confined_labels());
  if (token.max_validity) *out.mutable_max_validity() = ToProto(*token.max_validity);
  if (token.role == Role::kDoor) *out.mutable_rules() = ToProto(token.rules);
  // A lockdown of all doors holds for admins too.
  if (token.rules.lockdown) out.mutable_rules()->set_lockdown(true);
  return out;
}

}  // namespace

Result<v1::CreateTokenResponse> CreateToken(RequestCall& call,
                                            const v1::CreateTokenRequest& request) {
  const v1::Token& given = request.token();
  if (given.role() == v1::ROLE_UNSPECIFIED || !v1::Role_IsValid(given.role())) {
    return InvalidArgument(
        "INVALID_FIELD",
        "token.role must be ROLE_DOOR, ROLE_ENROLLER, ROLE_AUDITOR or ROLE_ADMIN.");
  }
  Token token{.name = given.name(),
              .role = static_cast<Role>(given.role()),
              .gallery_ids = {given.gallery_ids().begin(), given.gallery_ids().end()},
              .required_labels = FromProto(given.required_labels()),
              .liveness_exempt = given.liveness_exempt(),
              .searches_per_minute = given.searches_per_minute(),
              .confined_labels = FromProto(given.confined_labels()),
              .rules = FromProto(given.rules())};
  ASSIGN_OR_RETURN(token.expire_time,
                   FromProto("expire_time", given.has_expire_time(), given.expire_time()));
  if (given.has_max_validity()) token.max_validity = FromProto(given.max_validity());
  ASSIGN_OR_RETURN(const TokenCreated created,
                   lintel::CreateToken(call.engine(), call.CallerOf(request), std::move(token)));
  v1::CreateTokenResponse response;
  response.set_revision(created.revision);
  response.set_secret(created.secret);
  response.set_kept_rules(created.kept_rules);
  response.set_locked_down(created.locked_down);
  return response;
}

Result<v1::ListTokensResponse> ListTokens(RequestCall& call, const v1::ListTokensRequest& request) {
  const std::shared_ptr<const State> state = call.engine().state();
  return ListPage<v1::ListTokensResponse>(
      *state, "tokens", state->tokens, request, [](auto& response, const auto& token) {
        return (*response.add_tokens() = TokenToProto(*token)).ByteSizeLong();
      });
}

Result<v1::GetCallerResponse> GetCaller(RequestCall& call,
                                        const v1::GetCallerRequest& /*request*/) {
  const Token& caller = *call.token();
  if (caller.role == Role::kDoor)
    call.runtime().last_calls.Note(caller.number, call.engine().Now());
  v1::GetCallerResponse response;
  *response.mutable_token() = TokenToProto(caller);
  return response;
}

Result<v1::RevokeTokenResponse> RevokeToken(RequestCall& call,
                                            const v1::RevokeTokenRequest& request) {
  const auto revision = lintel::RevokeToken(call.engine(), call.CallerOf(request), request.name());
  call.runtime().streams.EndUnauthorized(call.engine());
  return WithRevision<v1::RevokeTokenResponse>(revision);
}

}  // namespace lintel::rpc
