#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

#include "core/sheet/table.h"

namespace lintel::sheet {

struct Workbook {
  std::vector<std::string> sheets;  // The names of the visible sheets that are not empty.
  // The rows of the first wanted sheet. None is blank, and all are equally long.
  std::vector<TableRow> rows;
  // How many of `sheets` have the wanted name.
  int wanted_sheets = 0;
};

// Reads an .xlsx file, with each cell as saving it to CSV would give it, except that dates are
// written as in RFC 3339. With no name, every sheet is wanted.
absl::StatusOr<Workbook> ReadWorkbook(std::string_view bytes, const std::string& wanted_name,
                                      const Limits& limits);

}  // namespace lintel::sheet
