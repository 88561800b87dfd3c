#include "core/access/door_hours.h"

#include <absl/strings/ascii.h>
#include <absl/time/civil_time.h>
#include <fmt/core.h>

#include <algorithm>

namespace lintel {
namespace {

bool StartsOn(const WeeklyHours& hours, absl::CivilDay day) {
  return std::ranges::count(hours.days, static_cast<int>(absl::GetWeekday(day)) + 1) > 0;
}

// By the clock on the wall, so a change to or from summer time needs no care of its own.
bool Covers(const WeeklyHours& hours, absl::CivilMinute time) {
  const absl::CivilDay today(time);
  const int minute = 60 * time.hour() + time.minute();
  const bool started = StartsOn(hours, today) && minute >= hours.start_minute;
  if (hours.start_minute < hours.end_minute) return started && minute < hours.end_minute;
  return started || (StartsOn(hours, today - 1) && minute < hours.end_minute);
}

Refusal WhyClosedAt(const DoorRules& rules, absl::TimeZone zone, Time time) {
  const absl::CivilMinute local = absl::ToCivilMinute(absl::FromUnixMicros(ToMicros(time)), zone);
  if (std::ranges::count(rules.closed_dates, absl::FormatCivilTime(absl::CivilDay(local))) > 0) {
    return Refusal::kClosedToday;
  }
  const auto covers = [&](const WeeklyHours& hours) { return Covers(hours, local); };
  const bool open = rules.hours.empty() || std::ranges::any_of(rules.hours, covers);
  return open ? Refusal::kNone : Refusal::kOutsideHours;
}

}  // namespace

absl::StatusOr<absl::TimeZone> TimeZoneOf(const DoorRules& rules) {
  const std::string& name = rules.time_zone;
  if (name.empty()) return LocalZone();
  // LoadTimeZone also accepts a file's path, which a caller must not be able to give.
  const bool is_name = name.size() <= 64 && absl::ascii_isupper(name[0]) &&
                       name.find_first_of(".:") == std::string::npos;
  absl::TimeZone zone;
  if (is_name && absl::LoadTimeZone(name, &zone)) return zone;
  return InvalidArgument("INVALID_TIME_ZONE",
                         fmt::format("The server knows no time zone \"{:.64}\". Give a name such "
                                     "as Europe/Berlin; the package tzdata has them.",
                                     name));
}

Refusal WhyClosed(const DoorRules& rules, const ClockReading& clock) {
  if (rules.lockdown) return Refusal::kLockedDown;
  if (rules.hours.empty() && rules.closed_dates.empty()) return Refusal::kNone;
  const absl::StatusOr<absl::TimeZone> zone = TimeZoneOf(rules);
  if (!zone.ok()) return Refusal::kOutsideHours;
  const Refusal refusal = WhyClosedAt(rules, *zone, clock.now());
  return refusal != Refusal::kNone ? refusal : WhyClosedAt(rules, *zone, clock.earliest());
}

}  // namespace lintel
