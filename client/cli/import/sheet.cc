#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "client/cli/files.h"
#include "client/cli/import/entry_reader.h"
#include "client/cli/import/roster.h"
#include "client/cli/import/table.h"
#include "client/cli/text.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

constexpr size_t kMaxSheetBytes = size_t{128} << 20;
constexpr size_t kMaxTitleRows = 20;

// From the header down. The separator is the one under which a header appears.
absl::StatusOr<std::vector<TableRow>> ReadRows(const std::filesystem::path& file,
                                               const SheetOptions& options) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadBytes(file, kMaxSheetBytes));
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    return InvalidArgument(
        "NOT_CSV",
        "This is a workbook or an archive. Save the sheet as \"CSV UTF-8\", or unpack the folder.");
  }
  if (bytes.starts_with("\xFF\xD8") || bytes.starts_with("\x89PNG")) {
    return InvalidArgument("NOT_CSV", "This is a photo. Name its folder, or use `lintel enroll`.");
  }
  ASSIGN_OR_RETURN(const std::string text, DecodeText(bytes, options.encoding));
  for (const char separator : {',', ';', '\t', '|'}) {
    const std::vector<TableRow> top = SplitTable(text, separator, kMaxTitleRows + 1).rows;
    const auto header = std::ranges::find_if(
        top, [&](const TableRow& row) { return IsHeader(row.cells, options.columns); });
    if (header == top.end()) continue;
    Table table = SplitTable(text, separator);
    RETURN_IF_ERROR(table.error);
    table.rows.erase(table.rows.begin(), table.rows.begin() + (header - top.begin()));
    return std::move(table.rows);
  }
  return InvalidArgument(
      "BAD_HEADER",
      "Found no header with an id column and another that Lintel knows. Start the file with a line "
      "like id,photo,name, or say which is which, as in --column \"id=Payroll code\".");
}

// A column that may say who has left must not be passed over in silence.
absl::Status CheckUnread(size_t column, const std::string& header, std::span<const TableRow> rows,
                         const Columns& columns) {
  const auto has_date = [&](const TableRow& row) {
    return column < row.cells.size() &&
           ReasonOf(ParseDate(row.cells[column], DayEdge::kEnd).status()) != "BAD_DATE";
  };
  if (IsStatusHeader(header)) {
    return InvalidArgument(
        "UNREAD_COLUMN",
        fmt::format(
            R"(Lintel does not read the column "{0}", and would admit everyone listed. Leave out those who must not enter, then give --ignore-column "{0}".)",
            header));
  }
  if (!columns.fields.contains(Field::kValidUntil) && std::ranges::any_of(rows, has_date)) {
    return InvalidArgument(
        "UNREAD_COLUMN",
        fmt::format(
            R"(The column "{0}" holds dates, and no column says when access ends. Give --column "valid_until={0}" or --ignore-column "{0}".)",
            header));
  }
  return absl::OkStatus();
}

// In order of first appearance. A row without an id stands alone.
std::vector<std::vector<const TableRow*>> GroupById(std::span<const TableRow> rows,
                                                    const TableRow& header, size_t id_column) {
  std::vector<std::vector<const TableRow*>> groups;
  std::map<std::string, size_t> group_of_id;
  for (const TableRow& row : rows) {
    if (row.cells == header.cells) continue;  // Repeated, as in files that were joined.
    size_t group = groups.size();
    if (id_column < row.cells.size() && !row.cells[id_column].empty()) {
      group = group_of_id.try_emplace(row.cells[id_column], group).first->second;
    }
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(&row);
  }
  return groups;
}

}  // namespace

absl::StatusOr<Roster> ReadSheet(const std::filesystem::path& file, const SheetOptions& options) {
  ASSIGN_OR_RETURN(const std::vector<TableRow> table, ReadRows(file, options));
  const TableRow& header = table.front();
  const auto rows = std::span(table).subspan(1);
  ASSIGN_OR_RETURN(const Columns columns, FindColumns(header.cells, options.columns));
  Roster roster;
  for (const size_t column : columns.unknown) {
    RETURN_IF_ERROR(CheckUnread(column, header.cells[column], rows, columns));
    if (!header.cells[column].empty()) roster.ignored_columns.push_back(header.cells[column]);
  }
  EntryReader reader(file, header, columns, options.date_order);
  for (const auto& group : GroupById(rows, header, columns.fields.at(Field::kId))) {
    const std::string where = fmt::format("{}:{}", file.string(), group.front()->line);
    if (absl::StatusOr<RosterEntry> entry = reader.Read(group); entry.ok()) {
      entry->where = where;
      roster.entries.push_back(*std::move(entry));
    } else {
      roster.failures.push_back({where, entry.status()});
    }
  }
  return roster;
}

}  // namespace lintel::cli
