#include "core/sheet/dates.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/time/civil_time.h>
#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <optional>

#include "core/base/error.h"
#include "core/sheet/text.h"

namespace lintel {
namespace {

constexpr absl::Time kYear1900 = absl::FromUnixSeconds(-2208988800);

// In a layout, "_" stands for any one separator.
std::optional<absl::Time> ReadLayouts(const std::string& text,
                                      std::initializer_list<const char*> layouts, DayEdge edge,
                                      absl::TimeZone zone) {
  if (text.size() > kLongestDate) return std::nullopt;
  absl::Time time;
  const auto fits = [&](const std::string& format, absl::TimeZone in) {
    return absl::ParseTime(format, text, in, &time, nullptr) && time >= kYear1900 &&
           time != absl::InfiniteFuture();
  };
  for (const char* layout : layouts) {
    for (const char* separator : {"-", "/", ".", " "}) {
      // To ParseTime a space may also be nothing, which would make a date of any number.
      if (text.find(separator) == std::string::npos) continue;
      const std::string date = absl::StrReplaceAll(layout, {{"_", separator}});
      if (fits(date, absl::UTCTimeZone())) {
        const absl::CivilDay day = absl::ToCivilDay(time, absl::UTCTimeZone());
        return absl::FromCivil(edge == DayEdge::kEnd ? day + 1 : day, zone);
      }
      if (text.find(':') == std::string::npos) continue;
      for (const char* clock :
           {"T%H:%M:%E*S", "T%H:%M", " %H:%M:%E*S", " %H:%M", " %I:%M:%S %p", " %I:%M %p"}) {
        if (fits(date + clock, zone) || fits(date + clock + " %Ez", zone) ||
            fits(date + clock + " UTC", absl::UTCTimeZone())) {
          return time;
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<absl::Time> ParseDate(const std::string& text, DayEdge edge, DateOrder order,
                                     const absl::StatusOr<absl::TimeZone>& zone) {
  RETURN_IF_ERROR(zone.status());
  std::string plain = absl::AsciiStrToUpper(Fold(text));
  // 20301231. No date that ends with its year also reads so, since a month is never 19 or 20.
  if (plain.size() == 8 && std::ranges::all_of(plain, absl::ascii_isdigit)) {
    plain.insert(6, 1, '-').insert(4, 1, '-');
  }
  const auto read = [&](std::initializer_list<const char*> layouts) {
    return ReadLayouts(plain, layouts, edge, *zone);
  };
  std::optional<absl::Time> time = read({"%E4Y_%m_%d", "%d_%b_%E4Y", "%b %d, %E4Y", "%b %d %E4Y"});
  if (!time) {
    const auto day_first = order == DateOrder::kMonthFirst ? std::nullopt : read({"%d_%m_%E4Y"});
    const auto month_first = order == DateOrder::kDayFirst ? std::nullopt : read({"%m_%d_%E4Y"});
    if (day_first && month_first && day_first != month_first) {
      return InvalidArgument(
          "AMBIGUOUS_DATE",
          fmt::format("\"{}\" could be day first or month first. Write it as YYYY-MM-DD, or for a "
                      "sheet say which comes first.",
                      text));
    }
    time = day_first ? day_first : month_first;
  }
  if (time) return std::min(*time, kLastSecond);
  return InvalidArgument(
      "BAD_DATE",
      fmt::format("\"{}\" is not a date. Write it like 2030-12-31 or 2030-12-31T18:00:00+01:00.",
                  text));
}

}  // namespace lintel
