#pragma once

#include <string>
#include <vector>

#include "core/site/person.h"

namespace lintel {

// A stretch of wall-clock time. One that ends before it starts runs past midnight.
struct WeeklyHours {
  std::vector<int> days;  // The days on which it starts. 1 is Monday.
  int start_minute = 0;
  int end_minute = 0;

  bool operator==(const WeeklyHours&) const = default;
};

// The part of the frame in which faces count, as fractions of its width and height.
struct Zone {
  double left = 0, top = 0, right = 1, bottom = 1;

  bool operator==(const Zone&) const = default;
};

// proto/lintel/v1/door.proto says what each means.
struct DoorRules {
  std::vector<Labels> allow;
  std::vector<WeeklyHours> hours;
  std::vector<std::string> closed_dates;  // As 2030-12-25, in order.
  std::string time_zone;
  bool lockdown = false;
  double min_face_height = 1.0 / 6;
  Zone zone;
  bool reveal_cards = false;
  int hold_refused_minutes = 0;

  bool operator==(const DoorRules&) const = default;
};

}  // namespace lintel
