#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/error.h"

namespace lintel {

// One page of a list that is ordered by a rising or falling number. A token holds the last number
// given, so it names nobody and stays good while items come and go.
struct Page {
  std::string list;  // Names the list, so that its page tokens fit no other.
  size_t size = 0;
  int64_t last = 0;  // The last number of the previous page, or 0.

  static absl::StatusOr<Page> Parse(std::string list, int size, std::string_view token);
  std::string TokenAfter(int64_t number) const;
};

}  // namespace lintel
