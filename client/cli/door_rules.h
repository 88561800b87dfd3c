#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "lintel/v1/door.pb.h"

// A door's rules as people type and read them. The server checks the ranges.
namespace lintel::cli {

// Such as "mon-fri 07:00-19:00", "sat,sun 22:00-06:00" or "daily 6:00-24:00".
absl::StatusOr<v1::WeeklyHours> ParseHours(const std::string& text);
// Such as "lab=yes,site=north".
absl::StatusOr<v1::LabelSet> ParseLabelSet(const std::string& text);
// Left, top, right and bottom, such as "0.2,0,0.8,1".
absl::StatusOr<v1::Zone> ParseZone(const std::string& text);

// Table cells, which Tabulate makes Printable.
std::string DescribeHours(const v1::Door& door);
std::string DescribeAllowed(const v1::DoorRules& rules);

std::string DescribeDoor(const v1::Door& door);

}  // namespace lintel::cli
