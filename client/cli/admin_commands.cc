#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <string>
#include <utility>

#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/cli/files.h"
#include "client/cli/text.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

struct AuditArguments {
  v1::AuditFilter filter;
  int64_t limit = 100;
  bool follow = false;
};

Outcome CreateToken(const Session& session, v1::Token& token) {
  if (token.role() == v1::ROLE_UNSPECIFIED)
    return InvalidArgument("USAGE", "Give --role: door, enroller, auditor or admin.");
  if (token.gallery_ids().empty() && !session.gallery.empty())
    token.add_gallery_ids(session.gallery);
  v1::CreateTokenRequest request;
  *request.mutable_token() = token;
  return session.Conclude(session.client.CreateToken(request), [&](const auto& reply) {
    // Standard output has the secret alone, so that it can be redirected into a token file.
    Note(fmt::format("Created {} token {} ({}). Its secret is shown only this once.",
                     EnumWord(token.role()), token.name(), DescribeTokenLimits(token)));
    return Printable(reply.secret());
  });
}

Outcome ListTokens(const Session& session) {
  return session.Conclude(session.ListAll(&client::Client::ListTokens, {}), [](const auto& reply) {
    Rows rows = {{"NAME", "ROLE", "CREATED", "REVOKED", "LIMITS"}};
    for (const v1::Token& token : reply.tokens()) {
      rows.push_back({token.name(), EnumWord(token.role()), DescribeTime(token.create_time()),
                      DescribeTime(token.revoke_time()), DescribeTokenLimits(token)});
    }
    return Tabulate(rows);
  });
}

Outcome RevokeToken(const Session& session, v1::RevokeTokenRequest& request) {
  return session.Conclude(session.client.RevokeToken(request), [&](const auto&) {
    return "Revoked " + Printable(request.name()) + ".";
  });
}

Outcome FollowAudit(const Session& session, const v1::AuditFilter& filter) {
  v1::WatchAuditEventsRequest request;
  *request.mutable_filter() = filter;
  bool announced = false;
  RETURN_IF_ERROR(session.client.WatchAuditEvents(request, [&](const auto& batch) {
    if (!std::exchange(announced, true)) Note("Following the audit log. Press Ctrl-C to stop.");
    for (const v1::AuditEvent& event : batch.events()) session.Show(event, DescribeEvent(event));
    return std::ferror(stdout) == 0 ? absl::OkStatus()
                                    : DataLoss("CANNOT_WRITE", "The events cannot be written.");
  }));
  return Unavailable("WATCH_ENDED", "The server ended the watch. Run the command again.");
}

Outcome Audit(const Session& session, AuditArguments& arguments) {
  arguments.filter.set_gallery_id(session.gallery);
  if (arguments.follow) return FollowAudit(session, arguments.filter);
  v1::ListAuditEventsRequest request;
  *request.mutable_filter() = arguments.filter;
  int64_t left = arguments.limit;
  do {
    request.set_page_size(std::min<int64_t>(left, Session::kPageSize));
    ASSIGN_OR_RETURN(const auto page, session.client.ListAuditEvents(request));
    for (const v1::AuditEvent& event : page.events()) session.Show(event, DescribeEvent(event));
    left -= page.events_size();
    request.set_page_token(page.next_page_token());
  } while (left > 0 && !request.page_token().empty());
  if (left == arguments.limit) Note("No event fits.");
  if (!request.page_token().empty()) Note("There may be older events: raise --limit to see them.");
  return Exit::kSuccess;
}

Outcome Backup(const Session& session, std::string& path) {
  WholeFile file(path);
  RETURN_IF_ERROR(file.Open());
  v1::BackupResponse last;
  size_t bytes = 0;
  RETURN_IF_ERROR(session.client.Backup({}, [&](const v1::BackupResponse& part) {
    last.set_key_id(part.key_id());
    last.set_revision(part.revision());
    bytes += part.data().size();
    return file.Append(part.data());
  }));
  if (last.key_id().empty())
    return DataLoss("BACKUP_INCOMPLETE", "The backup ended early and was not kept. Try again.");
  RETURN_IF_ERROR(file.Commit());
  session.Show(last,
               fmt::format("Saved revision {} to {} ({} bytes).\nRestoring it needs master key {}, "
                           "from the server's key file.\nKeep a copy of that file elsewhere: not "
                           "only on the server, and never beside the backup.",
                           last.revision(), Printable(path), bytes, Printable(last.key_id())));
  return Exit::kSuccess;
}

Outcome ConfirmRestore(const Session& session) {
  return session.Conclude(session.client.ConfirmRestore({}), [](const auto&) {
    return "Confirmed. The server admits people, and takes the backup's tokens.";
  });
}

Outcome RotateKey(const Session& session) {
  return session.Conclude(session.client.RotateKey({}), [](const auto& reply) {
    return fmt::format(
        "The master key is now {}. Copy the server's key file to its safe place again: new backups "
        "need this key.",
        Printable(reply.key_id()));
  });
}

Outcome Info(const Session& session) {
  return session.Conclude(session.client.GetServerInfo({}), [&](const auto& reply) {
    Rows rows = {{"Server", session.options.address},
                 {"Version", reply.version()},
                 {"Revision", std::to_string(reply.revision())},
                 {"Workers", std::to_string(reply.workers())},
                 {"Embedders", absl::StrJoin(reply.embedders(), ", ")},
                 {"Master key", reply.key_id()}};
    for (const std::string& problem : reply.problems()) rows.push_back({"Problem", problem});
    if (reply.has_unconfirmed_backup_time()) {
      rows.push_back(
          {"Restored",
           fmt::format("from a backup of {}. Nobody is admitted until you remove leavers and "
                       "revoked tokens again, and run `lintel confirm-restore`.",
                       DescribeTime(reply.unconfirmed_backup_time()))});
    }
    return TabulateFields(rows);
  });
}

void AddTokenCommands(const Command& tokens) {
  {
    const auto [command, token] =
        tokens.Add("create", "Create a token and print its secret", CreateToken);
    command.Text("name", "For a door, its name in the audit log", token.mutable_name());
    command.Choice("--role", "What it may call; required", v1::Role_descriptor(),
                   [&](int role) { token.set_role(static_cast<v1::Role>(role)); });
    command.Values("--gallery", "ID", "Reach only this gallery; may be repeated",
                   [&](const std::string& id) {
                     token.add_gallery_ids(id);
                     return absl::OkStatus();
                   });
    command.Labels("--require", "Doors: admit only people with this label; may be repeated",
                   token.mutable_required_labels());
    command.Flag("--liveness-exempt", "Doors: the terminal checks liveness itself",
                 [&] { token.set_liveness_exempt(true); });
    command.Integer("--searches-per-minute", "Doors. Default: 300", 1, 60'000,
                    [&](int rate) { token.set_searches_per_minute(rate); });
  }
  tokens.Add("list", "List the tokens, revoked ones too", ListTokens);
  const auto [command, request] = tokens.Add("revoke", "End a token at once", RevokeToken);
  command.Text("name", "The token's name", request.mutable_name());
}

void AddAuditCommand(const Command& root) {
  const auto [command, arguments] =
      root.Add("audit", "Show decisions and changes, newest first", Audit);
  v1::AuditFilter* filter = &arguments.filter;
  command.Text("--person", "Only about this person", filter->mutable_person_id());
  command.Text("--door", "Only by the token of this name", filter->mutable_token_name());
  command.Time("--since", "From this day or time", DayEdge::kStart,
               [=] { return filter->mutable_start_time(); });
  command.Time("--until", "Through this day, or until this time", DayEdge::kEnd,
               [=] { return filter->mutable_end_time(); });
  command.Text("--event", "Only the event with this id", filter->mutable_event_id());
  command.Integer("--limit", "At most this many. Default: 100", 1,
                  std::numeric_limits<int64_t>::max(),
                  [&](int64_t limit) { arguments.limit = limit; });
  command.Flag("--follow", "Show new events as they happen instead",
               [&] { arguments.follow = true; });
}

}  // namespace

void AddAdminCommands(const Command& root) {
  AddTokenCommands(root.Group("token", "Manage who may call the server"));
  AddAuditCommand(root);
  const auto [backup, path] = root.Add("backup", "Save an encrypted copy of the store", Backup);
  backup.Text("file", "Where to save it", &path);
  root.Add("confirm-restore", "Let a restored server admit people", ConfirmRestore);
  root.Add("rotate-key", "Move the store to a new master key", RotateKey);
  root.Add("info", "Show the server's version, models and problems", Info);
}

}  // namespace lintel::cli
