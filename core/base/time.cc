#include "core/base/time.h"

#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <optional>
#include <regex>

#include "core/base/error.h"

namespace lintel {
namespace {

// Parses POSIX's form for a zone without summer time, such as JST-9 or <-0330>3:30. Positive
// offsets are west of UTC.
std::optional<absl::TimeZone> FixedZone(const std::string& text) {
  static const std::regex form(R"(([A-Za-z]{3,}|<[-+\w]{3,}>)([-+]?)(1?\d|0\d)(?::([0-5]\d))?)");
  std::smatch parts;
  if (!std::regex_match(text, parts, form)) return std::nullopt;
  const int minutes = 60 * std::stoi(parts[3]) + (parts[4].matched ? std::stoi(parts[4]) : 0);
  return absl::FixedTimeZone(parts[2] == "-" ? 60 * minutes : -60 * minutes);
}

}  // namespace

Duration Uptime() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return absl::ToChronoMicroseconds(absl::DurationFromTimespec(time));
}

absl::StatusOr<absl::TimeZone> LocalZone() {
  const char* setting = secure_getenv("TZ");
  const std::string name(absl::StripPrefix(setting != nullptr ? setting : "", ":"));
  if (name.empty() || name == "/etc/localtime") return absl::LocalTimeZone();
  absl::TimeZone zone;
  if (absl::LoadTimeZone(name, &zone)) return zone;
  if (const std::optional<absl::TimeZone> fixed = FixedZone(name)) return *fixed;
  return InvalidArgument(
      "INVALID_TIME_ZONE",
      fmt::format(
          "TZ is \"{}\", which is not the name of a time zone here. Set it to a name such as "
          "Asia/Tokyo, with the package tzdata installed, or unset it.",
          name));
}

std::string ZoneName(const absl::TimeZone& zone) {
  const std::string name = zone.name() == "localtime" ? "/etc/localtime" : zone.name();
  if (!name.starts_with('/')) return name.starts_with("Fixed/") ? "" : name;
  // /etc/localtime is a symbolic link into the time zone database.
  constexpr std::string_view kFolder = "/zoneinfo/";
  std::error_code absent;
  const std::string path = std::filesystem::canonical(name, absent);
  const size_t folder = path.rfind(kFolder);
  return folder == std::string::npos ? "" : path.substr(folder + kFolder.size());
}

std::string FormatTime(Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixMicros(ToMicros(time)),
                          absl::UTCTimeZone());
}

std::optional<Time> ParseRfc3339(const std::string& text) {
  absl::Time time;
  // Abseil also accepts "infinite-past" and "infinite-future".
  if (!absl::ParseTime(absl::RFC3339_full, text, &time, nullptr) || time == absl::InfinitePast() ||
      time == absl::InfiniteFuture()) {
    return std::nullopt;
  }
  return FromMicros(absl::ToUnixMicros(time));
}

}  // namespace lintel
