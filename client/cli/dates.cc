#include "client/cli/dates.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.h"

namespace lintel::cli {

absl::StatusOr<absl::Duration> ParseDuration(const std::string& text) {
  absl::Duration duration;
  const bool days = text.ends_with('d');
  if (absl::ParseDuration(days ? text.substr(0, text.size() - 1) + "h" : text, &duration) &&
      duration >= absl::ZeroDuration() && duration < absl::Hours(1'000'000) &&
      (!days || std::ranges::count_if(text, absl::ascii_isalpha) == 1)) {
    return days ? 24 * duration : duration;
  }
  return InvalidArgument(
      "BAD_DURATION", fmt::format("\"{}\" is not a length of time such as 30d, 12h or 5s.", text));
}

std::string FormatDate(absl::Time time) {
  // The offset is printed, so UTC misleads nobody if the zone is unknown.
  static const absl::TimeZone zone = LocalZone().value_or(absl::UTCTimeZone());
  // In zones east of UTC, the last day of 9999 runs into the year 10000, which ParseDate refuses.
  return absl::FormatTime(absl::RFC3339_sec, time,
                          time > kLastSecond - absl::Hours(24) ? absl::UTCTimeZone() : zone);
}

google::protobuf::Timestamp ToTimestamp(absl::Time time) {
  const timespec parts = absl::ToTimespec(time);
  google::protobuf::Timestamp timestamp;
  timestamp.set_seconds(parts.tv_sec);
  timestamp.set_nanos(static_cast<int32_t>(parts.tv_nsec));
  return timestamp;
}

absl::Time FromTimestamp(const google::protobuf::Timestamp& timestamp) {
  return absl::FromUnixSeconds(timestamp.seconds()) + absl::Nanoseconds(timestamp.nanos());
}

}  // namespace lintel::cli
