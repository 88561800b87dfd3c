#include <fmt/format.h>

#include <string>

#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/text/printable.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

Outcome CreateToken(const Session& session, v1::Token& token) {
  if (token.role() == v1::ROLE_UNSPECIFIED)
    return InvalidArgument("USAGE", "Give --role: door, enroller, auditor or admin.");
  if (token.gallery_ids().empty() && !session.gallery.empty())
    token.add_gallery_ids(session.gallery);
  v1::CreateTokenRequest request;
  *request.mutable_token() = token;
  return session.ShowReply(session.client.CreateToken(request), [&](const auto& reply) {
    // Standard output has the secret alone, so that it can be redirected into a token file.
    Note(fmt::format("Created {} token {} ({}). Its secret is shown only this once.",
                     EnumWord(token.role()), token.name(), DescribeTokenLimits(token)));
    if (reply.kept_rules()) {
      Note(fmt::format("It keeps the revoked door's rules. `lintel door get {}` shows them.",
                       token.name()));
    }
    if (reply.locked_down()) Note("It is locked down. `lintel door reopen` lifts that.");
    return Printable(reply.secret());
  });
}

Outcome ListTokens(const Session& session) {
  return session.ShowReply(session.ListAll(&client::Client::ListTokens, {}), [](const auto& reply) {
    Rows rows = {{"NAME", "ROLE", "CREATED", "REVOKED", "LIMITS"}};
    for (const v1::Token& token : reply.tokens()) {
      rows.push_back({token.name(), EnumWord(token.role()), DescribeTime(token.create_time()),
                      DescribeTime(token.revoke_time()), DescribeTokenLimits(token)});
    }
    return Tabulate(rows);
  });
}

Outcome ShowCaller(const Session& session) {
  return session.ShowReply(session.client.GetCaller({}), [](const auto& reply) {
    const v1::Token& token = reply.token();
    return fmt::format("{}: {} ({})", Printable(token.name()), EnumWord(token.role()),
                       DescribeTokenLimits(token));
  });
}

Outcome RevokeToken(const Session& session, v1::RevokeTokenRequest& request) {
  return session.ShowReply(session.client.RevokeToken(request), [&](const auto&) {
    return "Revoked " + Printable(request.name()) + ".";
  });
}

}  // namespace

void AddTokenCommands(const Command& root) {
  const Command tokens = root.Group("token", "Manage who may call the server");
  {
    const auto [command, token] =
        tokens.Add("create", "Create a token and print its secret", CreateToken);
    command.Text("name", "For a door, its name in the audit log", token.mutable_name());
    command.Choice("--role", "What it may call; required", v1::Role_descriptor(),
                   [&](int role) { token.set_role(static_cast<v1::Role>(role)); });
    command.Texts("--gallery", "ID", "Reach only this gallery; may be repeated",
                  token.mutable_gallery_ids());
    command.Time("--expires", "Work through this day or until this time; also today or 30d",
                 DayEdge::kEnd, [&] { return token.mutable_expire_time(); });
    command.Labels("--confine", "Enrollers: reach only people with this label, and give no other",
                   token.mutable_confined_labels());
    command.Value("--max-validity", "TIME", "Enrollers: admit nobody for longer, such as 24h",
                  [&](const std::string& text) {
                    ASSIGN_OR_RETURN(const absl::Duration longest, ParseDuration(text));
                    token.mutable_max_validity()->set_seconds(absl::ToInt64Seconds(longest));
                    return absl::OkStatus();
                  });
    command.Labels("--require", "Doors: admit only people with this label; may be repeated",
                   token.mutable_required_labels());
    command.Flag("--liveness-exempt", "Doors: the terminal checks liveness itself",
                 [&] { token.set_liveness_exempt(true); });
    command.Integer("--searches-per-minute", "Doors. Default: 300", 1, 60'000,
                    [&](int rate) { token.set_searches_per_minute(rate); });
  }
  tokens.Add("whoami", "Show the token that this command uses", ShowCaller);
  tokens.Add("list", "List the tokens, revoked ones too", ListTokens);
  const auto [command, request] = tokens.Add("revoke", "End a token at once", RevokeToken);
  command.Text("name", "The token's name", request.mutable_name());
}

}  // namespace lintel::cli
