#include "core/base/time.h"

#include <absl/time/time.h>

namespace lintel {

std::string FormatTime(Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixMicros(ToMicros(time)),
                          absl::UTCTimeZone());
}

}  // namespace lintel
