#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/sheet/sheet.h"

namespace lintel::sheet {

// Makes sense of the cells in a sheet's rows.
class EntryReader {
 public:
  using RowsOfId = std::span<const TableRow* const>;

  // The sheet must outlive the reader. `zone` is for dates that have no offset.
  EntryReader(const Sheet& sheet, DateOrder order, absl::StatusOr<absl::TimeZone> zone);

  // One person, from all the rows that have their id. Leaves `place` empty.
  absl::StatusOr<Entry> Read(RowsOfId rows) const;

  // For rows that Read refused: an entry that keeps their person listed, and has their end date if
  // that has passed. Nothing if the id cannot be read.
  std::optional<Entry> Salvage(RowsOfId rows) const;

 private:
  absl::Status CheckShape(const TableRow& row) const;
  absl::StatusOr<std::string> Cell(RowsOfId rows, size_t column) const;
  absl::StatusOr<std::optional<std::string>> Cell(RowsOfId rows, Field field) const;
  absl::StatusOr<std::string> Id(RowsOfId rows) const;
  absl::StatusOr<std::optional<std::string>> Name(RowsOfId rows) const;
  absl::Status ApplyFilters(RowsOfId rows, v1::ImportEntry& stated) const;
  bool MayBeCut(const TableRow& row) const;
  absl::Status ReadLabels(RowsOfId rows, v1::ImportEntry& stated) const;
  absl::Status ReadCards(RowsOfId rows, v1::ImportEntry& stated) const;
  absl::Status ReadDates(RowsOfId rows, v1::ImportEntry& stated) const;
  // The result has no time if the cell means "no date".
  absl::StatusOr<v1::ImportedTime> Date(RowsOfId rows, Field field) const;

  const std::vector<std::string>& header_;
  const Columns& columns_;
  const DateOrder order_;
  const absl::StatusOr<absl::TimeZone> zone_;
  size_t needed_cells_ = 0;  // Up to the last column that is used.
};

}  // namespace lintel::sheet
