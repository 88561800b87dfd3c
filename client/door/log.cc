#include "client/door/log.h"

#include <absl/time/clock.h>
#include <fmt/core.h>

#include <cstdio>
#include <string>

#include "client/text/printable.h"

namespace lintel::door {

void Log(std::string_view subject, std::string_view message) {
  const std::string line = fmt::format(
      "{} {}: {}\n", absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()),
      Printable(subject), Printable(message));
  std::fputs(line.c_str(), stderr);
}

}  // namespace lintel::door
