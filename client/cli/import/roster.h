#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>
#include <vector>

#include "client/cli/dates.h"
#include "client/cli/import/columns.h"
#include "lintel/v1/import.pb.h"

namespace lintel::cli {

struct RosterEntry {
  v1::ImportEntry stated;  // Without the photos' hashes.
  std::string where;       // The file, or the file and line, that first names them.
  std::vector<std::filesystem::path> photos = {};
};

struct Failure {
  std::string where;
  absl::Status error;
  bool of_photo = false;  // Otherwise the list itself is at fault.
};

// What an import's input says. Each id stands once.
struct Roster {
  std::vector<RosterEntry> entries;
  // The parts that were not understood. One whose id can be read has an entry too, so that its
  // person is not taken for a leaver.
  std::vector<Failure> failures;
  std::vector<std::string> ignored_columns;
};

struct SheetOptions {
  std::string encoding = "utf-8";
  std::string worksheet = {};
  DateOrder date_order = DateOrder::kUnknown;
  ColumnChoices columns = {};
};

// <person>.jpg or <person>/<photo>.
absl::StatusOr<Roster> ReadFolder(const std::filesystem::path& folder);

// A spreadsheet, as CSV or .xlsx. An error means that no row can be trusted.
absl::StatusOr<Roster> ReadSheet(const std::filesystem::path& file, const SheetOptions& options);

}  // namespace lintel::cli
