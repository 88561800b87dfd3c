#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <string>

#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/cli/files.h"
#include "client/text/printable.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

Outcome Backup(const Session& session, std::string& path) {
  AtomicFile file(path);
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
  return session.ShowReply(session.client.ConfirmRestore({}), [](const auto&) {
    return "Confirmed. The server admits people, and takes the backup's tokens.";
  });
}

Outcome ConfirmClock(const Session& session) {
  return session.ShowReply(session.client.ConfirmClock({}), [](const auto& reply) {
    return fmt::format("Confirmed that it is {}. Erasure and pruning go by that time.",
                       DescribeTime(reply.time()));
  });
}

Outcome RotateKey(const Session& session) {
  return session.ShowReply(session.client.RotateKey({}), [](const auto& reply) {
    return fmt::format(
        "The master key is now {}. Copy the server's key file to its safe place again: new backups "
        "need this key.",
        Printable(reply.key_id()));
  });
}

Outcome Info(const Session& session) {
  return session.ShowReply(session.client.GetServerInfo({}), [&](const auto& reply) {
    Rows rows = {{"Server", session.options.address},
                 {"Version", reply.version()},
                 {"Time", DescribeTime(reply.time())},
                 {"Time zone", reply.time_zone()},
                 {"Revision", std::to_string(reply.revision())},
                 {"Workers", std::to_string(reply.workers())},
                 {"Embedders", absl::StrJoin(reply.embedders(), ", ")},
                 {"Master key", reply.key_id()}};
    for (const std::string& problem : reply.problems()) rows.push_back({"Problem", problem});
    if (reply.has_unconfirmed_backup_time()) {
      rows.push_back(
          {"Restored",
           fmt::format("to its state of {}. Nobody is admitted until you repeat the erasures, "
                       "bars and revocations since then, by hand or with `lintel replay`, "
                       "and run `lintel confirm-restore`.",
                       DescribeTime(reply.unconfirmed_backup_time()))});
    }
    return TabulateFields(rows);
  });
}

}  // namespace

void AddAdminCommands(const Command& root) {
  const auto [backup, path] = root.Add("backup", "Save an encrypted copy of the store", Backup);
  backup.Text("file", "Where to save it", &path);
  root.Add("confirm-restore", "Let a restored server admit people", ConfirmRestore);
  root.Add("confirm-clock", "Tell a server that doubts its clock that the clock is right",
           ConfirmClock);
  root.Add("rotate-key", "Move the store to a new master key", RotateKey);
  root.Add("info", "Show the server's version, models and problems", Info);
}

}  // namespace lintel::cli
