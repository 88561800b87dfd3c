#include <absl/strings/str_join.h>
#include <absl/time/clock.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/cli/import/importer.h"
#include "client/cli/text.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

struct ImportArguments {
  std::string source;
  SheetOptions sheet;
  ImportOptions options;
};

void DrawProgress(size_t done, size_t total) {
  constexpr size_t kWidth = 30;
  if (isatty(STDERR_FILENO) == 0) return;
  std::fputs(fmt::format("\r[{:{}}] {} of {}", std::string(kWidth * done / total, '#'), kWidth,
                         done, total)
                 .c_str(),
             stderr);
}

std::string ChangeWord(const PersonReport& person) {
  switch (person.change) {
    case PersonReport::Change::kEnrolled:
      return "enrolled";
    case PersonReport::Change::kUpdated:
      return "updated";
    case PersonReport::Change::kExpired:
      return "expired";
    case PersonReport::Change::kNone:
      break;
  }
  return "unchanged";
}

std::string DescribeChange(const PersonReport& person) {
  const Details& before = person.before;
  const Details& after = person.after;
  std::vector<std::string> parts;
  if (person.photos_added > 0) parts.push_back(Count(person.photos_added, "new photo"));
  if (after.name != before.name)
    parts.push_back(after.name.empty() ? "no name" : "name " + after.name);
  if (after.labels != before.labels)
    parts.push_back(after.labels.empty() ? "no labels" : "labels " + DescribeLabels(after.labels));
  if (after.valid_from != before.valid_from) {
    parts.push_back(after.valid_from == absl::InfinitePast()
                        ? "no start date"
                        : "valid from " + FormatDate(after.valid_from));
  }
  if (after.valid_until != before.valid_until) {
    parts.push_back(after.valid_until == absl::InfiniteFuture()
                        ? "no expiry"
                        : "expires " + FormatDate(after.valid_until));
  }
  if (person.change == PersonReport::Change::kExpired) parts = {"not listed"};
  return Printable(
      fmt::format("{} {}: {}", ChangeWord(person), person.id, absl::StrJoin(parts, ", ")));
}

// Returns whether anything failed.
bool ShowReport(const Session& session, const Roster& roster, const ImportReport& report,
                const ImportOptions& options) {
  const bool dry_run = options.dry_run;
  google::protobuf::Struct json;
  auto& fields = *json.mutable_fields();
  const auto list = [&](const std::string& name) { return fields[name].mutable_list_value(); };
  std::vector<Failure> failures = roster.failures;
  std::string text;
  int photos_added = 0;
  int unchanged = 0;
  for (const PersonReport& person : report.people) {
    failures.insert(failures.end(), person.failures.begin(), person.failures.end());
    if (!options.sync && person.after.labels.contains(kAbsentLabel) &&
        person.after.valid_until <= absl::Now()) {
      Note(person.id + " was expired by an earlier --sync, and stays so unless you give --sync.");
    }
    if (person.change == PersonReport::Change::kNone) {
      if (person.failures.empty()) ++unchanged;
      continue;
    }
    list(ChangeWord(person))->add_values()->set_string_value(person.id);
    photos_added += person.photos_added;
    if (dry_run || person.change != PersonReport::Change::kEnrolled)
      text += DescribeChange(person) + "\n";
  }
  for (const Failure& failure : failures) {
    ShowError(About(failure.where, failure.error), /*json=*/false);
    google::protobuf::Struct& item = *list("failures")->add_values()->mutable_struct_value();
    item = ErrorFields(failure.error);
    (*item.mutable_fields())["where"].set_string_value(Printable(failure.where));
  }
  fields["dry_run"].set_bool_value(dry_run);
  fields["unchanged"].set_number_value(unchanged);
  fields["photos_added"].set_number_value(photos_added);
  text +=
      fmt::format("{}{} enrolled, {} updated, {} unchanged, {} expired; {} added; {}.",
                  dry_run ? "Dry run, nothing was changed: " : "", list("enrolled")->values_size(),
                  list("updated")->values_size(), unchanged, list("expired")->values_size(),
                  Count(photos_added, "photo"), Count(list("failures")->values_size(), "failure"));
  if (!report.unfinished.ok())
    *fields["error"].mutable_struct_value() = ErrorFields(report.unfinished);
  session.Show(json, text);
  if (!report.unfinished.ok())
    ShowError(About("The import is unfinished", report.unfinished), /*json=*/false);
  return !failures.empty() || !report.unfinished.ok();
}

Outcome RunImport(const Session& session, ImportArguments& arguments) {
  std::error_code absent;
  const auto roster = std::filesystem::is_directory(arguments.source, absent)
                          ? ReadFolder(arguments.source)
                          : ReadSheet(arguments.source, arguments.sheet);
  if (!roster.ok())
    return ReasonOf(roster.status()) == "CANNOT_READ" ? roster.status()
                                                      : About(arguments.source, roster.status());
  if (roster->entries.empty() && roster->failures.empty()) {
    return InvalidArgument(
        "NOBODY_LISTED", arguments.source +
                             " lists nobody, so nothing was changed. Give a folder of <person>.jpg "
                             "or <person>/<photo>, or a CSV file with a row for each person.");
  }
  if (!roster->ignored_columns.empty()) {
    Note("These columns are not read: " + absl::StrJoin(roster->ignored_columns, ", ") + ".");
  }
  ASSIGN_OR_RETURN(const ImportReport report,
                   Import(session, *roster, arguments.options, DrawProgress));
  if (isatty(STDERR_FILENO) != 0) std::fputs("\r\033[K", stderr);
  return ShowReport(session, *roster, report, arguments.options) ? Exit::kError : Exit::kSuccess;
}

}  // namespace

void AddImportCommand(const Command& root) {
  const auto [command, arguments] =
      root.Add("import", "Enrol and update everyone in a folder or a CSV file", RunImport);
  ImportOptions& options = arguments.options;
  SheetOptions& sheet = arguments.sheet;
  command.Text("source",
               "A folder of <person>.jpg or <person>/<photo>, or a CSV file with columns id, "
               "photo, name, labels, valid_from, valid_until",
               &arguments.source);
  command.Flag("--dry-run", "Show what would change", [&] { options.dry_run = true; });
  command.Flag("--sync", "Expire those who are not listed, and readmit those who are back",
               [&] { options.sync = true; });
  command.Flag("--force", "Let --sync expire more than half of the gallery",
               [&] { options.force = true; });
  command.Integer("--jobs", "Uploads at a time. Default: 4", 1, 64,
                  [&](int jobs) { options.jobs = jobs; });
  command.Values("--column", "FIELD=HEADER", "Say what a column holds; may be repeated",
                 [&](const std::string& choice) { return sheet.columns.Choose(choice); });
  command.Values("--ignore-column", "HEADER", "May be repeated", [&](const std::string& header) {
    sheet.columns.ignored.push_back(header);
    return absl::OkStatus();
  });
  command.Value("--date-order", "dmy|mdy", "How to read 01/02/2030", [&](const std::string& order) {
    sheet.date_order = order == "dmy" ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
    return order == "dmy" || order == "mdy" ? absl::OkStatus()
                                            : InvalidArgument("USAGE", "give dmy or mdy");
  });
  command.Text("--encoding", "Of a CSV file that is not UTF-8, such as windows-1252",
               &sheet.encoding);
}

}  // namespace lintel::cli
