#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>
#include <vector>

#include "core/sheet/sheet.h"

// Reads an import's folder or spreadsheet from the disk, through core/sheet.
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

// The people that an import's input lists. Each id occurs once.
struct Roster {
  std::vector<RosterEntry> entries;
  // Rows and files that could not be read. If the id is readable there is an entry too, so that
  // --sync does not expire that person as a leaver.
  std::vector<Failure> failures;
  std::vector<std::string> ignored_columns;
};

// <person>.jpg or <person>/<photo>.
absl::StatusOr<Roster> ReadFolder(const std::filesystem::path& folder);

// A spreadsheet, as CSV or .xlsx. An error means that no row can be trusted.
absl::StatusOr<Roster> ReadSheet(const std::filesystem::path& file, const sheet::Options& options);

}  // namespace lintel::cli
