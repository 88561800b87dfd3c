#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <string>

#include "core/base/time.h"

namespace lintel {

// The range of a Timestamp ends with 9999-12-31, which HR systems write for "no end".
inline constexpr absl::Time kLastSecond = absl::FromUnixSeconds(253402300799);
inline constexpr size_t kLongestDate = 64;

// What a date without a time stands for: "until 31 December" includes that day.
enum class DayEdge { kStart, kEnd };

// How to read 01/02/2024. The numbers are the API's.
enum class DateOrder { kUnknown = 0, kDayFirst = 1, kMonthFirst = 2 };

// Reads RFC 3339, and the ways in which spreadsheets write a date with a four-digit year. A time
// without an offset is in `zone`. A date that could be two days is an error.
absl::StatusOr<absl::Time> ParseDate(const std::string& text, DayEdge edge,
                                     DateOrder order = DateOrder::kUnknown,
                                     const absl::StatusOr<absl::TimeZone>& zone = LocalZone());

}  // namespace lintel
