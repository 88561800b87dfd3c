#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

namespace lintel {

using Duration = std::chrono::microseconds;
using Time = std::chrono::sys_time<Duration>;
using Clock = std::function<Time()>;

inline Time SystemNow() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

// Times are stored as microseconds since 1970.
inline int64_t ToMicros(Time time) { return time.time_since_epoch().count(); }
inline Time FromMicros(int64_t micros) { return Time(Duration(micros)); }

// RFC 3339, in UTC, to the second.
std::string FormatTime(Time time);

}  // namespace lintel
