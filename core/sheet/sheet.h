#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/sheet/columns.h"
#include "core/sheet/dates.h"
#include "core/sheet/table.h"
#include "lintel/v1/import.pb.h"

// From HR's spreadsheet, or the names in a folder of photos, to the entries of ImportPeople.
namespace lintel::sheet {

struct Options {
  std::string encoding = "utf-8";
  std::string worksheet = {};
  DateOrder date_order = DateOrder::kUnknown;
  ColumnChoices columns = {};
};

// A sheet's line, or else a path within a folder.
struct Place {
  int line = 0;
  std::string file = {};
};

struct Entry {
  v1::ImportEntry stated;  // Without the photos' hashes.
  Place place = {};        // Where the person first appears.
  // Paths with "/" between folders. From a sheet they are the cells' text, and may name no file.
  std::vector<std::string> photos = {};
};

// A part that was not understood. One whose id can be read has an entry too, so that its person is
// not taken for a leaver.
struct Failure {
  Place place;
  absl::Status error;
  bool of_photo = false;  // Otherwise the list itself is at fault.
};

// Takes what is read, in order. Each id comes once. An error ends the reading.
struct Receiver {
  std::function<absl::Status(Entry)> entry;
  std::function<absl::Status(Failure)> failure;
};

// A sheet's cells, and what is known of their meaning.
struct Sheet {
  std::vector<std::string> worksheets;
  std::vector<TableRow> rows;  // From the header down. With a problem there may be none.
  Columns columns;
  // Why it cannot be read with these options: see SheetLayout in the API.
  absl::Status problem;

  // False for a column with neither a header nor any content.
  bool HasColumn(size_t column) const;
  // The headers of the columns that are neither read nor ignored by name.
  std::vector<std::string> UnreadColumns() const;
};

// Opens CSV or .xlsx. Returns an error only if no options could make it readable; otherwise see
// Sheet::problem. The options must outlive the sheet.
absl::StatusOr<Sheet> OpenSheet(std::string_view bytes, const Options& options,
                                const Limits& limits = {});

// Fails with the sheet's problem, if it has one. Dates are in the local time zone.
absl::Status ReadRows(const Sheet& sheet, DateOrder order, const Receiver& receive);

// Reads <person>.jpg and <person>/<photo>. `names` are relative, and a folder's may end with "/".
absl::Status ReadFolder(const std::vector<std::string>& names, const Receiver& receive);

// Whether ReadFolder passes over a file or folder of this name, with all that is in it.
bool IsStray(std::string_view name, bool is_folder);

}  // namespace lintel::sheet
