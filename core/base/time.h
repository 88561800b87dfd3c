#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace lintel {

using Duration = std::chrono::microseconds;
using Time = std::chrono::sys_time<Duration>;
using Clock = std::function<Time()>;

inline Time SystemNow() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

// Counts from the machine's start and cannot be set. Unlike std::chrono::steady_clock, it goes on
// while the machine sleeps.
Duration Uptime();

// Times are stored as microseconds since 1970.
inline int64_t ToMicros(Time time) { return time.time_since_epoch().count(); }
inline Time FromMicros(int64_t micros) { return Time(Duration(micros)); }

// RFC 3339, in UTC, to the second.
std::string FormatTime(Time time);
// Nothing unless `text` is an RFC 3339 time. It may have any offset and precision.
std::optional<Time> ParseRfc3339(const std::string& text);

// The zone that TZ names, such as Asia/Tokyo or JST-9. Without TZ, the machine's. Fails for an
// unknown name or a POSIX summer-time rule, for which Abseil would silently use UTC.
absl::StatusOr<absl::TimeZone> LocalZone();

// The zone's IANA name, such as Europe/Berlin. Empty if it has none.
std::string ZoneName(const absl::TimeZone& zone);

}  // namespace lintel
