#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>
#include <google/protobuf/timestamp.pb.h>

#include <string>

#include "core/sheet/dates.h"

namespace lintel::cli {

// Such as 30d, 12h or 500ms.
absl::StatusOr<absl::Duration> ParseDuration(const std::string& text);

// RFC 3339 to the second, in the local time zone.
std::string FormatDate(absl::Time time);

google::protobuf::Timestamp ToTimestamp(absl::Time time);
absl::Time FromTimestamp(const google::protobuf::Timestamp& timestamp);

}  // namespace lintel::cli
