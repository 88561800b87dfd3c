#include <absl/time/clock.h>
#include <fmt/format.h>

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
#include "core/base/error.h"
#include "core/sheet/text.h"

namespace lintel::cli {
namespace {

constexpr size_t kMaxCursorBytes = 256;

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
  AtomicFile file(path);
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
      // The cursor is saved after the events are printed, so a crash may repeat events but loses
      // none.
      request.set_cursor(batch.cursor());
      return SaveCursor(arguments.cursor_file, batch.cursor());
    });
    ever_connected |= connected;
    const bool server_is_away =
        absl::IsUnavailable(ended) || absl::IsDeadlineExceeded(ended) || absl::IsCancelled(ended);
    if (!ended.ok() && !(ever_connected && server_is_away)) return ended;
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
    for (const v1::ReasonCount& reason : counts.reasons()) {
      if (reasons.size() == kReasonsShown) break;
      reasons.push_back(fmt::format("{} {}", reason.count(), EnumWord(reason.reason())));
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
  return session.ShowReply(session.client.SummarizeAuditEvents(request), DescribeSummary);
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
}

}  // namespace lintel::cli
