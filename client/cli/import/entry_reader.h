#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/cli/import/roster.h"
#include "client/cli/import/table.h"

namespace lintel::cli {

// Makes sense of the cells in a sheet's rows.
class EntryReader {
 public:
  using RowsOfId = std::span<const TableRow* const>;

  EntryReader(const std::filesystem::path& file, const TableRow& header, Columns columns,
              DateOrder order);

  // One person, from all the rows that have their id. Leaves `where` empty.
  absl::StatusOr<RosterEntry> Read(RowsOfId rows);

  // What can still be said of rows that Read refused: that their person is listed, and that they
  // have left if their end date says so. Nothing without an id.
  std::optional<RosterEntry> Salvage(RowsOfId rows) const;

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
  // With no time if the cell says that there is no bound.
  absl::StatusOr<v1::ImportedTime> Date(RowsOfId rows, Field field) const;
  std::filesystem::path FindPhoto(std::string written);

  std::filesystem::path folder_;
  std::vector<std::string> header_;
  Columns columns_;
  DateOrder order_;
  // For each folder that was searched, its files by their folded names.
  std::map<std::filesystem::path, std::multimap<std::string, std::filesystem::path>> listings_;
};

}  // namespace lintel::cli
