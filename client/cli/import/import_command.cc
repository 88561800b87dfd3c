#include <absl/strings/str_join.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <iostream>
#include <string>

#include "client/cli/commands.h"
#include "client/cli/import/importer.h"
#include "client/cli/import/report.h"
#include "core/base/error.h"
#include "core/sheet/text.h"

namespace lintel::cli {
namespace {

struct ImportArguments {
  std::string input;
  sheet::Options reading;
  v1::ImportPeopleRequest request;
  int jobs = 4;
};

void DrawProgress(size_t done, size_t total) {
  constexpr size_t kWidth = 30;
  if (isatty(STDERR_FILENO) == 0) return;
  std::fputs(fmt::format("\r[{:{}}] {} of {}", std::string(kWidth * done / total, '#'), kWidth,
                         done, total)
                 .c_str(),
             stderr);
}

// Asks the operator. False without a terminal.
bool OperatorConfirms(const Session& session) {
  if (session.json || isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) return false;
  std::fputs("Apply these changes now? [y/N] ", stderr);
  std::string answer;
  std::getline(std::cin, answer);
  return Fold(answer) == "y" || Fold(answer) == "yes";
}

Outcome RunImport(const Session& session, ImportArguments& arguments) {
  std::error_code absent;
  const auto roster = std::filesystem::is_directory(arguments.input, absent)
                          ? ReadFolder(arguments.input)
                          : ReadSheet(arguments.input, arguments.reading);
  if (!roster.ok())
    return ReasonOf(roster.status()) == "CANNOT_READ"
               ? roster.status()
               : WithSubject(arguments.input, roster.status());
  if (roster->entries.empty() && roster->failures.empty()) {
    return InvalidArgument(
        "NOBODY_LISTED", arguments.input +
                             " lists nobody, so nothing was changed. Give a folder of <person>.jpg "
                             "or <person>/<photo>, or a spreadsheet with a row for each person.");
  }
  if (!roster->ignored_columns.empty()) {
    Note("These columns are not read: " + absl::StrJoin(roster->ignored_columns, ", ") + ".");
  }
  v1::ImportPeopleRequest& request = arguments.request;
  for (const sheet::RowFilter& filter : arguments.reading.columns.filters)
    request.add_filters(filter.name);
  while (true) {
    ImportReport report;
    if (!roster->entries.empty()) {
      ASSIGN_OR_RETURN(report, Import(session, *roster, request, arguments.jobs, DrawProgress));
    }
    if (isatty(STDERR_FILENO) != 0) std::fputs("\r\033[K", stderr);
    const Exit exit = ShowImportReport(session, *roster, report);
    if (ReasonOf(report.unfinished) != "CONFIRMATION_NEEDED" || request.dry_run() ||
        !OperatorConfirms(session))
      return exit;
    request.set_confirm(true);
  }
}

}  // namespace

void AddImportCommand(const Command& root) {
  const auto [command, arguments] = root.Add(
      "import", "Apply what has changed in a folder or a spreadsheet of people", RunImport);
  v1::ImportPeopleRequest& request = arguments.request;
  sheet::Options& reading = arguments.reading;
  command.Text(
      "input",
      "A folder of <person>.jpg or <person>/<photo>, or a CSV or .xlsx file with columns id, "
      "photo, name, labels, cards, valid_from, valid_until",
      &arguments.input);
  command.Text("--source", "Whose list this is, if a gallery has several. Default: default",
               request.mutable_source());
  command.Flag("--dry-run", "Show what would change", [&] { request.set_dry_run(true); });
  command.Flag("--sync",
               "Expire this source's people who are not listed, and readmit those who are back",
               [&] { request.set_sync(true); });
  command.Flag("--force", "Go on although unusually many would expire",
               [&] { request.set_force(true); });
  command.Flag("--confirm", "Agree to what a run listed for confirmation",
               [&] { request.set_confirm(true); });
  command.Integer("--jobs", "Uploads at a time. Default: 4", 1, 64,
                  [&](int jobs) { arguments.jobs = jobs; });
  command.Values("--where", "HEADER=VALUE",
                 "Rows that fail this are leavers; also HEADER!=VALUE; may be repeated",
                 [&](const std::string& condition) { return reading.columns.Filter(condition); });
  command.Values("--column", "FIELD=HEADER", "Say what a column holds; may be repeated",
                 [&](const std::string& choice) { return reading.columns.Choose(choice); });
  command.Values("--ignore-column", "HEADER", "May be repeated", [&](const std::string& header) {
    reading.columns.ignored.push_back(header);
    return absl::OkStatus();
  });
  command.Flag("--ignore-other-columns", "Ignore every column that is not read",
               [&] { reading.columns.ignore_others = true; });
  command.Text("--sheet", "Which sheet of a workbook to read", &reading.worksheet);
  command.Value("--date-order", "dmy|mdy", "How to read 01/02/2030", [&](const std::string& order) {
    reading.date_order = order == "dmy" ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
    return order == "dmy" || order == "mdy" ? absl::OkStatus()
                                            : InvalidArgument("USAGE", "give dmy or mdy");
  });
  command.Text("--encoding", "Of a CSV file that is not UTF-8, such as windows-1252",
               &reading.encoding);
}

}  // namespace lintel::cli
