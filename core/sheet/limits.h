#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <string_view>

namespace lintel::sheet {

// What bounds the memory and the time that a sheet can take. A cell costs up to 100 bytes beside
// its text.
struct Limits {
  size_t unpacked_bytes = size_t{256} << 20;  // Of a workbook's XML.
  size_t text_bytes = size_t{256} << 20;      // Of all cells.
  size_t cells = 20'000'000;
  size_t rows = 2'000'000;
  size_t columns = 16'384;
  size_t cell_bytes = size_t{128} << 10;
};

// SHEET_TOO_LARGE. `what` is as in "It has over 100 cells".
absl::Status TooLarge(size_t limit, std::string_view what);

}  // namespace lintel::sheet
