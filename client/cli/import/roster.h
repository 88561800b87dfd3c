#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>
#include <vector>

#include "client/cli/dates.h"
#include "client/cli/import/columns.h"
#include "client/cli/import/details.h"

namespace lintel::cli {

struct RosterEntry {
  std::string id;
  std::string where;  // The file, or the file and line, that first names them.
  std::vector<std::filesystem::path> photos = {};
  StatedDetails details = {};
};

struct Failure {
  std::string where;
  absl::Status error;
};

// Who an import's input says should be enrolled. Each id stands once.
struct Roster {
  std::vector<RosterEntry> entries;
  // The parts that were not understood. With any, the entries may lack people who belong.
  std::vector<Failure> failures;
  std::vector<std::string> ignored_columns;
};

struct SheetOptions {
  std::string encoding = "utf-8";
  DateOrder date_order = DateOrder::kUnknown;
  ColumnChoices columns = {};
};

// <person>.jpg or <person>/<photo>.
absl::StatusOr<Roster> ReadFolder(const std::filesystem::path& folder);

// A spreadsheet saved as CSV. An error means that no row can be trusted.
absl::StatusOr<Roster> ReadSheet(const std::filesystem::path& file, const SheetOptions& options);

}  // namespace lintel::cli
