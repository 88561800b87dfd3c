#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

#include "client/cli/import/table.h"

namespace lintel::cli {

struct Worksheet {
  std::string name;
  std::vector<TableRow> rows;  // None is blank, and all are equally long.
};

// The visible sheets of an .xlsx file, with each cell as saving it to CSV would give it, except
// that dates are written as in RFC 3339.
absl::StatusOr<std::vector<Worksheet>> ReadWorkbook(std::string_view bytes);

}  // namespace lintel::cli
