#include "client/cli/door_rules.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <array>
#include <optional>
#include <set>
#include <string_view>

#include "client/cli/describe.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

using TextPair = std::pair<std::string, std::string>;

constexpr std::array<std::string_view, 7> kDayNames = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

// Monday is 1. Takes a name or its first three letters or more.
std::optional<int> DayNumber(const std::string& name) {
  for (size_t day = 0; day < kDayNames.size(); ++day) {
    if (name.size() >= 3 && kDayNames[day].starts_with(name)) return day + 1;
  }
  return std::nullopt;
}

std::optional<std::set<int>> ParseDays(const std::string& text) {
  std::set<int> days;
  for (const absl::string_view part : absl::StrSplit(text == "daily" ? "mon-sun" : text, ',')) {
    const TextPair ends = absl::StrSplit(absl::StripAsciiWhitespace(part), absl::MaxSplits('-', 1));
    const std::optional<int> first = DayNumber(ends.first);
    const std::optional<int> last = ends.second.empty() ? first : DayNumber(ends.second);
    if (!first || !last) return std::nullopt;
    for (int day = *first; day != *last; day = day % 7 + 1) days.insert(day);
    days.insert(*last);
  }
  return days;
}

std::optional<int> ParseMinute(const std::string& text) {
  const TextPair parts = absl::StrSplit(text, absl::MaxSplits(':', 1));
  unsigned hour = 0;
  unsigned minute = 0;
  if (!absl::SimpleAtoi(parts.first, &hour) || !absl::SimpleAtoi(parts.second, &minute) ||
      hour > 24 || minute > 59) {
    return std::nullopt;
  }
  return 60 * hour + minute;
}

std::string DescribePeriod(const v1::WeeklyHours& hours) {
  std::vector<std::string_view> days;
  for (const int day : hours.days()) days.push_back(kDayNames.at(day - 1).substr(0, 3));
  const int start = hours.start_minute();
  const int end = hours.end_minute();
  return fmt::format("{} {:02}:{:02}-{:02}:{:02}", fmt::join(days, ","), start / 60, start % 60,
                     end / 60, end % 60);
}

}  // namespace

absl::StatusOr<v1::WeeklyHours> ParseHours(const std::string& text) {
  const std::string plain = absl::AsciiStrToLower(text);
  const size_t clock = std::min(plain.find_first_of("0123456789"), plain.size());
  const auto days = ParseDays(std::string(absl::StripAsciiWhitespace(plain.substr(0, clock))));
  const TextPair ends = absl::StrSplit(plain.substr(clock), absl::MaxSplits('-', 1));
  const std::optional<int> start = ParseMinute(ends.first);
  const std::optional<int> end = ParseMinute(ends.second);
  if (!days || !start || !end) {
    return InvalidArgument("USAGE",
                           fmt::format("\"{}\" is not days and hours such as "
                                       "\"mon-fri 07:00-19:00\" or \"sat,sun 22:00-06:00\"",
                                       text));
  }
  v1::WeeklyHours hours;
  hours.mutable_days()->Add(days->begin(), days->end());
  hours.set_start_minute(*start);
  hours.set_end_minute(*end);
  return hours;
}

absl::StatusOr<v1::LabelSet> ParseLabelSet(const std::string& text) {
  v1::LabelSet set;
  for (const absl::string_view part : absl::StrSplit(text, ',')) {
    const TextPair label =
        absl::StrSplit(absl::StripAsciiWhitespace(part), absl::MaxSplits('=', 1));
    if (label.first.empty() || part.find('=') == absl::string_view::npos ||
        !set.mutable_labels()->insert({label.first, label.second}).second) {
      return InvalidArgument("USAGE",
                             fmt::format("\"{}\" is not labels such as lab=yes,site=north. "
                                         "For one label or another, repeat the option",
                                         text));
    }
  }
  return set;
}

absl::StatusOr<v1::Zone> ParseZone(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, ',');
  std::array<double, 4> edges{};
  for (size_t i = 0; i < edges.size(); ++i) {
    if (parts.size() == edges.size() && absl::SimpleAtod(parts[i], &edges[i])) continue;
    return InvalidArgument("USAGE", "give left, top, right and bottom, such as 0.2,0,0.8,1");
  }
  v1::Zone zone;
  zone.set_left(edges[0]);
  zone.set_top(edges[1]);
  zone.set_right(edges[2]);
  zone.set_bottom(edges[3]);
  return zone;
}

std::string DescribeHours(const v1::Door& door) {
  std::vector<std::string> periods;
  for (const auto& hours : door.rules().hours()) periods.push_back(DescribePeriod(hours));
  if (periods.empty()) return "always";
  return fmt::format("{} {}", fmt::join(periods, "; "), door.time_zone());
}

std::string DescribeAllowed(const v1::DoorRules& rules) {
  std::vector<std::string> sets;
  for (const v1::LabelSet& set : rules.allow()) sets.push_back(DescribeLabels(set.labels()));
  return sets.empty() ? "everybody" : absl::StrJoin(sets, " or ");
}

std::string DescribeDoor(const v1::Door& door) {
  const v1::DoorRules& rules = door.rules();
  const v1::Zone& zone = rules.zone();
  return TabulateFields(
      {{"Door", door.name()},
       {"State", EnumWord(door.state())},
       {"Allows", DescribeAllowed(rules)},
       {"Hours", DescribeHours(door)},
       {"Closed on", absl::StrJoin(rules.closed_dates(), ", ")},
       {"Time zone",
        rules.time_zone().empty() ? "the server's, now " + door.time_zone() : rules.time_zone()},
       {"Least face", fmt::format("{:.3g} of the frame's height", rules.min_face_height())},
       {"Zone", fmt::format("{},{},{},{}", zone.left(), zone.top(), zone.right(), zone.bottom())},
       {"Reveals cards", rules.reveal_cards() ? "yes" : "no"},
       {"Holds refused frames",
        rules.hold_refused_minutes() == 0 ? "no" : Count(rules.hold_refused_minutes(), "minute")},
       {"Last call", DescribeTime(door.last_call_time())},
       {"Open streams", std::to_string(door.open_streams())}});
}

}  // namespace lintel::cli
