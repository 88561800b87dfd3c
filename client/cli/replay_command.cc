#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <string>
#include <utility>

#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/cli/files.h"
#include "core/base/error.h"
#include "core/sheet/text.h"

namespace lintel::cli {
namespace {

constexpr size_t kMaxLogBytes = size_t{512} << 20;

// The changes among the events that `lintel audit --json` printed, oldest first.
absl::StatusOr<v1::ReplayAuditEventsRequest> ReadLoggedChanges(const std::string& path,
                                                               absl::Time since) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadBytes(path, kMaxLogBytes));
  ASSIGN_OR_RETURN(const std::string text, DecodeText(bytes, "utf-8"));
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  v1::ReplayAuditEventsRequest request;
  auto& events = *request.mutable_events();
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    // Skips the command's own notes, in case standard error went to the same file.
    if (Tidy({line.data(), line.size()}).empty() || absl::StartsWith(line, "lintel: ")) continue;
    v1::AuditEvent event;
    if (!google::protobuf::util::JsonStringToMessage({line.data(), line.size()}, &event, options)
             .ok()) {
      return InvalidArgument("BAD_LOG",
                             fmt::format("{}:{} is not an event from `lintel audit --json`. "
                                         "Mend or remove that line.",
                                         path, number));
    }
    if (!event.subject_ref().empty() && FromTimestamp(event.time()) >= since)
      *events.Add() = std::move(event);
  }
  // Without --follow, the newest comes first.
  if (!events.empty() &&
      FromTimestamp(events.begin()->time()) > FromTimestamp(events.rbegin()->time())) {
    std::reverse(events.pointer_begin(), events.pointer_end());
  }
  return request;
}

Outcome Replay(const Session& session, std::string& path) {
  ASSIGN_OR_RETURN(const auto server, session.client.GetServerInfo({}));
  // Replaying events from before the backup is harmless, so start a day early in case the replicas'
  // clocks differed.
  const absl::Time since = FromTimestamp(server.unconfirmed_backup_time()) - absl::Hours(24);
  ASSIGN_OR_RETURN(const auto request, ReadLoggedChanges(path, since));
  return session.ShowReply(session.client.ReplayAuditEvents(request), [&](const auto& reply) {
    return fmt::format(
        "Read {}. Erased {}, {} and {}; restricted {}; revoked {}.\n{}"
        "If the log is whole since the backup of {}, run `lintel confirm-restore`.",
        Count(request.events_size(), "change"), Count(reply.people_erased(), "person", "people"),
        Count(reply.generic_subjects_erased(), "generic subject"),
        Count(reply.galleries_erased(), "gallery", "galleries"),
        Count(reply.people_restricted(), "person", "people"),
        Count(reply.tokens_revoked(), "token"),
        reply.doors_locked_down() == 0
            ? ""
            : fmt::format("Locked down {} whose rules had changed since the backup. `lintel door "
                          "list` shows which. Set the rules again, and run `lintel door reopen "
                          "NAME`.\n",
                          Count(reply.doors_locked_down(), "door")),
        DescribeTime(server.unconfirmed_backup_time()));
  });
}

}  // namespace

void AddReplayCommand(const Command& root) {
  const auto [replay, path] = root.Add(
      "replay", "On a restored server, repeat a log's erasures, bars and revocations", Replay);
  replay.Text("file", "What `lintel audit --follow --json` printed", &path);
}

}  // namespace lintel::cli
