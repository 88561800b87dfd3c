#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/sheet/limits.h"

namespace lintel::sheet {

struct TableRow {
  int line = 0;                         // Where it starts, from 1.
  std::vector<std::string> cells = {};  // Each has passed through Tidy.
  bool is_unended = false;              // The file stops in it, with no line ending.
};

struct Table {
  std::vector<TableRow> rows;  // None is blank.
  // Why reading stopped early, if it did.
  absl::Status error;
};

// Splits UTF-8 CSV into its first `max_rows` rows. A stray quote within a cell is text, but an
// unclosed one, which would swallow the rows below it, is an error.
Table SplitTable(std::string_view text, char separator, const Limits& limits,
                 size_t max_rows = SIZE_MAX);

}  // namespace lintel::sheet
