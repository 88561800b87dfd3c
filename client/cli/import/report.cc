#include "client/cli/import/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "client/cli/describe.h"
#include "client/text/printable.h"

namespace lintel::cli {
namespace {

// The group in which the report counts a person. It is also the key of that group's list in JSON.
std::string GroupOf(const PersonReport& person) {
  switch (person.outcome.effect()) {
    case v1::IMPORT_EFFECT_ADDED:
      return person.photos_added > 0 ? "enrolled" : "without_photo";
    case v1::IMPORT_EFFECT_UPDATED:
    case v1::IMPORT_EFFECT_READMITTED:
      return "updated";
    case v1::IMPORT_EFFECT_EXPIRED:
      return "expired";
    case v1::IMPORT_EFFECT_SKIPPED_AS_LEFT:
    case v1::IMPORT_EFFECT_SKIPPED_AS_ERASED:
      return "skipped";
    default:
      return person.photos_added > 0 ? "updated" : "unchanged";
  }
}

// The person's line in the report, or empty if they get none. Outside a dry run, new people and
// those who left earlier are only counted, since there may be thousands.
std::string DescribeOutcome(const PersonReport& person, const std::string& group, bool dry_run) {
  const v1::ImportOutcome& outcome = person.outcome;
  const std::string id = Printable(outcome.person_id());
  if (outcome.effect() == v1::IMPORT_EFFECT_SKIPPED_AS_ERASED) {
    return fmt::format("skipped {}: erased. `lintel enroll` would bring them back.", id);
  }
  if (group == "unchanged" || (!dry_run && group != "updated" && group != "expired")) return "";
  if (group == "skipped") return fmt::format("skipped {}: has left, or fails the filter", id);
  std::vector<std::string> parts;
  if (person.photos_added > 0) parts.push_back(Count(person.photos_added, "new photo"));
  if (group == "without_photo") parts.emplace_back("no photo");
  if (!outcome.changes().empty()) parts.push_back(DescribeChanges(outcome.changes()));
  const bool readmitted = outcome.effect() == v1::IMPORT_EFFECT_READMITTED;
  return fmt::format("{} {}: {}",
                     readmitted                 ? "readmitted"
                     : group == "without_photo" ? "added"
                                                : group,
                     id, fmt::join(parts, ", "));
}

}  // namespace

Exit ShowImportReport(const Session& session, const Roster& roster, const ImportReport& report) {
  google::protobuf::Struct json;
  auto& fields = *json.mutable_fields();
  const auto list = [&](const std::string& name) { return fields[name].mutable_list_value(); };
  std::vector<Failure> failures = roster.failures;
  std::string text;
  int photos_added = 0;
  int unchanged = 0;
  for (const PersonReport& person : report.people) {
    const std::string& id = person.outcome.person_id();
    const std::string group = GroupOf(person);
    failures.insert(failures.end(), person.failures.begin(), person.failures.end());
    photos_added += person.photos_added;
    if (group != "unchanged") {
      list(group)->add_values()->set_string_value(id);
    } else if (person.failures.empty()) {
      ++unchanged;
    }
    if (person.outcome.effect() == v1::IMPORT_EFFECT_READMITTED)
      list("readmitted")->add_values()->set_string_value(id);
    if (person.outcome.effect() == v1::IMPORT_EFFECT_STILL_EXPIRED) {
      Note(id + " was expired by an earlier --sync or --where, and stays so in a run without it.");
    }
    if (const std::string line = DescribeOutcome(person, group, report.dry_run); !line.empty())
      text += line + "\n";
  }
  for (const Failure& failure : failures) {
    ShowError(WithSubject(failure.where, failure.error), /*json=*/false);
    google::protobuf::Struct& item = *list("failures")->add_values()->mutable_struct_value();
    item = ErrorFields(failure.error);
    (*item.mutable_fields())["where"].set_string_value(Printable(failure.where));
  }
  fields["dry_run"].set_bool_value(report.dry_run);
  fields["unchanged"].set_number_value(unchanged);
  fields["photos_added"].set_number_value(photos_added);
  const auto count = [&](const char* name) { return list(name)->values_size(); };
  const auto if_any = [&](const char* name, const char* words) {
    return count(name) > 0 ? fmt::format(", {} {}", count(name), words) : "";
  };
  text += fmt::format("{}{} enrolled, {} updated{}, {} unchanged, {} expired{}{}; {} added; {}.",
                      report.dry_run ? "Dry run, nothing was changed: " : "", count("enrolled"),
                      count("updated"), if_any("readmitted", "of them readmitted"), unchanged,
                      count("expired"), if_any("without_photo", "added without a photo"),
                      if_any("skipped", "skipped"), Count(photos_added, "photo"),
                      Count(count("failures"), "failure"));
  if (!report.unfinished.ok())
    *fields["error"].mutable_struct_value() = ErrorFields(report.unfinished);
  session.Show(json, text);
  if (!report.unfinished.ok())
    ShowError(WithSubject("The import is unfinished", report.unfinished), /*json=*/false);
  if (!report.unfinished.ok() || !std::ranges::all_of(failures, &Failure::of_photo))
    return Exit::kError;
  return failures.empty() ? Exit::kSuccess : Exit::kRefusal;
}

}  // namespace lintel::cli
