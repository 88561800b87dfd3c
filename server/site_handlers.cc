#include "core/engine/tokens.h"
#include "core/store/backup.h"
#include "server/convert.h"
#include "server/handlers.h"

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
  ASSIGN_OR_RETURN(
      const TokenCreated created,
      lintel::CreateToken(call.engine(), call.CallerOf(request),
                          {.name = given.name(),
                           .role = static_cast<Role>(given.role()),
                           .gallery_ids = {given.gallery_ids().begin(), given.gallery_ids().end()},
                           .required_labels = FromProto(given.required_labels()),
                           .liveness_exempt = given.liveness_exempt(),
                           .searches_per_minute = given.searches_per_minute()}));
  v1::CreateTokenResponse response;
  response.set_revision(created.revision);
  response.set_secret(created.secret);
  return response;
}

Result<v1::ListTokensResponse> ListTokens(RequestCall& call, const v1::ListTokensRequest& request) {
  const std::shared_ptr<const State> state = call.engine().state();
  return ListPage<v1::ListTokensResponse>(
      *state, "tokens", state->tokens, request, [](auto& response, const auto& token) {
        return (*response.add_tokens() = TokenToProto(*token)).ByteSizeLong();
      });
}

Result<v1::RevokeTokenResponse> RevokeToken(RequestCall& call,
                                            const v1::RevokeTokenRequest& request) {
  const auto revision = lintel::RevokeToken(call.engine(), call.CallerOf(request), request.name());
  call.runtime().streams.EndRevoked(*call.engine().state());
  return WithRevision<v1::RevokeTokenResponse>(revision);
}

absl::Status Backup(RequestCall& call, const v1::BackupRequest& /*request*/) {
  Engine& engine = call.engine();
  // Queued, not written: a backup must work on a full disk too.
  engine.Audit({.id = NewEventId(),
                .time = engine.Now(),
                .action = Action::kBackup,
                .token = call.token()->number,
                .revision = engine.state()->head.revision});
  engine.FlushAudit().IgnoreError();
  ASSIGN_OR_RETURN(const std::unique_ptr<Database> database, engine.Connect());
  const auto send = [&](std::string_view bytes) {
    constexpr size_t kMessageBytes = size_t{1} << 20;
    for (size_t sent = 0; sent < bytes.size(); sent += kMessageBytes) {
      v1::BackupResponse piece;
      piece.set_data(std::string(bytes.substr(sent, kMessageBytes)));
      RETURN_IF_ERROR(call.Send(piece));
    }
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(const BackupInfo info,
                   WriteBackup(*database, engine.keys(), engine.Now(), send));
  v1::BackupResponse last;
  last.set_key_id(info.key_id);
  last.set_revision(info.revision);
  return call.Send(last);
}

Result<v1::ConfirmRestoreResponse> ConfirmRestore(RequestCall& call,
                                                  const v1::ConfirmRestoreRequest& request) {
  const auto confirm = [](Edit& edit) {
    if (!edit.state.head.unconfirmed_backup_time) {
      return FailedPrecondition(
          "NOTHING_TO_CONFIRM",
          "No restore awaits confirmation. The server admits people already.");
    }
    edit.store.ConfirmRestore();
    return edit.Audit(Action::kConfirmRestore);
  };
  return WithRevision<v1::ConfirmRestoreResponse>(
      RevisionOf(call.engine().Write(call.CallerOf(request), confirm)));
}

Result<v1::RotateKeyResponse> RotateKey(RequestCall& call, const v1::RotateKeyRequest& request) {
  const auto rotate = [](Edit& edit) {
    RETURN_IF_ERROR(edit.store.RotateKey());
    return edit.Audit(Action::kRotateKey);
  };
  ASSIGN_OR_RETURN(v1::RotateKeyResponse response,
                   WithRevision<v1::RotateKeyResponse>(
                       RevisionOf(call.engine().Erase(call.CallerOf(request), rotate))));
  response.set_key_id(call.engine().state()->head.key_id);
  return response;
}

Result<v1::GetServerInfoResponse> GetServerInfo(RequestCall& call,
                                                const v1::GetServerInfoRequest& /*request*/) {
  const Head head = call.engine().state()->head;
  const ModelLibrary& models = call.engine().models();
  v1::GetServerInfoResponse response;
  response.set_version(LINTEL_VERSION);
  response.set_revision(head.revision);
  response.set_workers(static_cast<int>(call.runtime().workers.threads()));
  for (const std::string& embedder : models.Embedders()) response.add_embedders(embedder);
  for (const std::string& problem : models.Problems()) response.add_problems(problem);
  response.set_key_id(head.key_id);
  if (head.unconfirmed_backup_time) {
    *response.mutable_unconfirmed_backup_time() = ToProto(*head.unconfirmed_backup_time);
  }
  return response;
}

}  // namespace lintel::rpc
