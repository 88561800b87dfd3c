#include <absl/strings/str_split.h>
#include <absl/time/clock.h>
#include <fmt/format.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/cli/files.h"
#include "client/cli/text.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

constexpr size_t kMaxCursorBytes = 256;
constexpr size_t kMaxLogBytes = size_t{512} << 20;

struct AuditArguments {
  v1::AuditFilter filter;
  std::optional<int64_t> limit;
  bool csv = false;
  bool follow = false;
  std::string cursor, cursor_file;
};

absl::Status ShowEvents(const Session& session, const AuditArguments& arguments,
                        const google::protobuf::RepeatedPtrField<v1::AuditEvent>& events) {
  for (const v1::AuditEvent& event : events) {
    session.Show(event, arguments.csv ? EventAsCsv(event) : DescribeEvent(event));
  }
  return std::ferror(stdout) == 0 ? absl::OkStatus()
                                  : DataLoss("CANNOT_WRITE", "The events cannot be written.");
}

absl::Status SaveCursor(const std::string& path, const std::string& cursor) {
  if (path.empty()) return absl::OkStatus();
  WholeFile file(path);
  RETURN_IF_ERROR(file.Open());
  RETURN_IF_ERROR(file.Append(cursor + "\n"));
  return file.Commit();
}

Outcome FollowAudit(const Session& session, const AuditArguments& arguments) {
  v1::WatchAuditEventsRequest request;
  *request.mutable_filter() = arguments.filter;
  request.set_cursor(arguments.cursor);
  if (std::filesystem::exists(arguments.cursor_file)) {
    ASSIGN_OR_RETURN(const std::string saved, ReadBytes(arguments.cursor_file, kMaxCursorBytes));
    request.set_cursor(Tidy(saved));
  }
  bool ever_connected = false;
  while (true) {
    bool connected = false;
    absl::Status ended = session.client.WatchAuditEvents(request, [&](const auto& batch) {
      if (!std::exchange(connected, true)) Note("Following the audit log. Press Ctrl-C to stop.");
      RETURN_IF_ERROR(ShowEvents(session, arguments, batch.events()));
      // After the events, so that a stop in between repeats some and loses none.
      request.set_cursor(batch.cursor());
      return SaveCursor(arguments.cursor_file, batch.cursor());
    });
    ever_connected |= connected;
    const bool is_away =
        absl::IsUnavailable(ended) || absl::IsDeadlineExceeded(ended) || absl::IsCancelled(ended);
    if (!ended.ok() && !(ever_connected && is_away)) return ended;
    if (connected) Note("Lost the server. The log will go on from here once it is back.");
    absl::SleepFor(absl::Milliseconds(500));
  }
}

Outcome ListAudit(const Session& session, const AuditArguments& arguments) {
  v1::ListAuditEventsRequest request;
  *request.mutable_filter() = arguments.filter;
  const int64_t limit =
      arguments.limit.value_or(arguments.csv ? std::numeric_limits<int64_t>::max() : 100);
  int64_t left = limit;
  do {
    request.set_page_size(std::min<int64_t>(left, Session::kPageSize));
    ASSIGN_OR_RETURN(const auto page, session.client.ListAuditEvents(request));
    RETURN_IF_ERROR(ShowEvents(session, arguments, page.events()));
    left -= page.events_size();
    request.set_page_token(page.next_page_token());
  } while (left > 0 && !request.page_token().empty());
  if (left == limit) Note("No event fits.");
  if (!request.page_token().empty()) Note("There may be older events: raise --limit to see them.");
  return Exit::kSuccess;
}

Outcome Audit(const Session& session, AuditArguments& arguments) {
  if (arguments.csv && session.json)
    return InvalidArgument("USAGE", "Give --csv or --json, not both.");
  if (!arguments.follow && !(arguments.cursor.empty() && arguments.cursor_file.empty())) {
    return InvalidArgument("USAGE", "A cursor is for --follow. Add that.");
  }
  arguments.filter.set_gallery_id(session.gallery);
  if (arguments.csv) session.Show(arguments.filter, EventCsvHeader());
  return arguments.follow ? FollowAudit(session, arguments) : ListAudit(session, arguments);
}

std::string DescribeSummary(const v1::SummarizeAuditEventsResponse& summary) {
  constexpr int kReasonsShown = 3;
  Rows doors = {{"DOOR", "ADMITTED", "REFUSED", "MOSTLY FOR"}};
  const auto add = [&](const std::string& name, const v1::DecisionCounts& counts) {
    std::vector<std::string> reasons;
    for (const v1::ReasonCount& some : counts.reasons()) {
      if (reasons.size() == kReasonsShown) break;
      reasons.push_back(fmt::format("{} {}", some.count(), EnumWord(some.reason())));
    }
    doors.push_back({name, std::to_string(counts.admitted()), std::to_string(counts.refused()),
                     fmt::to_string(fmt::join(reasons, ", "))});
  };
  for (const v1::DoorCounts& door : summary.doors()) add(door.token_name(), door.counts());
  add("(all)", summary.total());
  if (summary.often_refused().empty()) return Tabulate(doors);
  Rows people = {{"OFTEN REFUSED", "NAME", "NEAR MISSES", "FAILED CLAIMS"}};
  for (const v1::RefusedPerson& person : summary.often_refused()) {
    people.push_back({person.person_id(), person.display_name(),
                      std::to_string(person.near_misses()),
                      std::to_string(person.failed_claims())});
  }
  return Tabulate(doors) + "\n\n" + Tabulate(people);
}

Outcome Summarize(const Session& session, v1::SummarizeAuditEventsRequest& request) {
  request.set_only_gallery_id(session.gallery);
  return session.Conclude(session.client.SummarizeAuditEvents(request), DescribeSummary);
}

template <typename Request>
void AddTimeRange(const Command& command, Request* request) {
  command.Time(
      "--since", "From this day or time; also today, or 8h for so long ago", DayEdge::kStart,
      [=] { return request->mutable_start_time(); }, Tense::kPast);
  command.Time(
      "--until", "Through this day, or until this time", DayEdge::kEnd,
      [=] { return request->mutable_end_time(); }, Tense::kPast);
}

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
    // The command's own remarks, if standard error went to the same file.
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
  // Earlier events do no harm, and a day of them allows for replicas' clocks.
  const absl::Time since = FromTimestamp(server.unconfirmed_backup_time()) - absl::Hours(24);
  ASSIGN_OR_RETURN(const auto request, ReadLoggedChanges(path, since));
  return session.Conclude(session.client.ReplayAuditEvents(request), [&](const auto& reply) {
    return fmt::format(
        "Read {}. Erased {}, {} and {}; restricted {}; revoked {}.\n{}"
        "If the log is whole since the backup of {}, run `lintel confirm-restore`.",
        Count(request.events_size(), "change"), Count(reply.people_erased(), "person", "people"),
        Count(reply.generic_subjects_erased(), "generic subject"),
        Count(reply.galleries_erased(), "gallery", "galleries"),
        Count(reply.people_restricted(), "person", "people"),
        Count(reply.tokens_revoked(), "token"),
        reply.doors_locked_down() == 0 ? ""
                                       : fmt::format("Locked down {} whose rules had changed: set "
                                                     "them again, and run `lintel door reopen`.\n",
                                                     Count(reply.doors_locked_down(), "door")),
        DescribeTime(server.unconfirmed_backup_time()));
  });
}

}  // namespace

void AddAuditCommands(const Command& root) {
  const auto [command, arguments] =
      root.Add("audit", "Show decisions and changes, newest first", Audit);
  v1::AuditFilter* filter = &arguments.filter;
  command.Text("--person", "Only about this person", filter->mutable_person_id());
  command.Text("--door", "Only by the token of this name", filter->mutable_token_name());
  command.Choice(
      "--decision", "Only this decision; may be repeated", v1::Decision_descriptor(),
      [=](int decision) { filter->add_decisions(static_cast<v1::Decision>(decision)); },
      /*repeatable=*/true);
  command.Choice(
      "--reason", "Only refusals for this reason; may be repeated", v1::Reason_descriptor(),
      [=](int reason) { filter->add_reasons(static_cast<v1::Reason>(reason)); },
      /*repeatable=*/true);
  command.Choice(
      "--action", "Only this action; may be repeated", v1::Action_descriptor(),
      [=](int action) { filter->add_actions(static_cast<v1::Action>(action)); },
      /*repeatable=*/true);
  AddTimeRange(command, filter);
  command.Text("--event", "Only the event with this id", filter->mutable_event_id());
  command.Integer("--limit", "At most this many. Default: 100, and with --csv all", 1,
                  std::numeric_limits<int64_t>::max(),
                  [&](int64_t limit) { arguments.limit = limit; });
  command.Flag("--csv", "Print a table for a spreadsheet", [&] { arguments.csv = true; });
  command.Flag("--follow", "Show new events as they happen instead",
               [&] { arguments.follow = true; });
  command.Text("--cursor", "Follow from after the event that has this cursor", &arguments.cursor);
  command.Text("--cursor-file", "Keep the place in this file, and go on from it",
               &arguments.cursor_file);
  command.OneOf({"--cursor", "--cursor-file"});

  const auto [summary, request] = root.Add(
      "summary", "Count decisions by door and reason. Default: of the last 24 hours", Summarize);
  summary.Text("--door", "Only by the token of this name", request.mutable_token_name());
  AddTimeRange(summary, &request);

  const auto [replay, path] = root.Add(
      "replay", "On a restored server, repeat a log's erasures, bars and revocations", Replay);
  replay.Text("file", "What `lintel audit --follow --json` printed", &path);
}

}  // namespace lintel::cli
