#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lintel::cli {

struct TableRow {
  int line = 0;                         // Where it starts, from 1.
  std::vector<std::string> cells = {};  // Tidy.
  bool is_unended = false;              // The file stops in it, with no line ending.
};

struct Table {
  std::vector<TableRow> rows;  // None is blank.
  // Why reading stopped early, if it did.
  absl::Status error;
};

inline constexpr size_t kMaxTableCells = 20'000'000;
absl::Status TooManyCells();

// Splits UTF-8 CSV into its first `max_rows` rows. A quote within a cell is text, but one that
// would swallow the people below it is an error.
Table SplitTable(std::string_view text, char separator, size_t max_rows = SIZE_MAX);

}  // namespace lintel::cli
