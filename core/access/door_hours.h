#pragma once

#include "core/site/door_rules.h"
#include "core/site/guarded_clock.h"

namespace lintel {

// The rules' own zone, or the server's.
absl::StatusOr<absl::TimeZone> TimeZoneOf(const DoorRules& rules);

// Why the door admits nobody at present, or kNone. With a suspect clock, the door must be open at
// both of its times. If this machine lacks the rules' time zone, a door with hours or closed dates
// stays shut.
Refusal WhyClosed(const DoorRules& rules, const ClockReading& clock);

}  // namespace lintel
