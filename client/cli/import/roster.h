#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>
#include <vector>

#include "core/sheet/sheet.h"

// What core/sheet reads, taken from the disk and with its places as paths.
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

// <person>.jpg or <person>/<photo>.
absl::StatusOr<Roster> ReadFolder(const std::filesystem::path& folder);

// A spreadsheet, as CSV or .xlsx. An error means that no row can be trusted.
absl::StatusOr<Roster> ReadSheet(const std::filesystem::path& file, const sheet::Options& options);

}  // namespace lintel::cli
