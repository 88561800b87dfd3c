#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace lintel::eval {

// What a trial of a door found.
struct DoorTotals {
  size_t member_tries = 0, members_admitted = 0, misnamed = 0;
  size_t stranger_tries = 0, strangers_admitted = 0;
  size_t prints = 0, prints_passed = 0;
  double rate = 0;
  bool liveness = false;
};

// The lines that open a trial's report: the verdict, the date, whether liveness was on, and the
// counts.
std::vector<std::string> DoorVerdict(const DoorTotals& totals);

}  // namespace lintel::eval
