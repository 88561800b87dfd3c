#include "core/sheet/sheet.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "core/base/error.h"
#include "core/sheet/entry_reader.h"
#include "core/sheet/text.h"
#include "core/sheet/workbook.h"

namespace lintel::sheet {
namespace {

constexpr size_t kMaxTitleRows = 20;

// The row that is most likely the header. Unless one has known headers, it is the first with the
// most cells, since titles have few.
struct HeaderGuess {
  size_t row = 0;
  bool sure = false;
  ptrdiff_t cells = 0;
};

HeaderGuess GuessHeader(const std::vector<TableRow>& rows, const HeaderReader& headers) {
  HeaderGuess best;
  for (size_t i = 0; i < std::min(rows.size(), kMaxTitleRows + 1); ++i) {
    const std::vector<std::string>& cells = rows[i].cells;
    if (headers.IsHeader(cells)) return {.row = i, .sure = true};
    const ptrdiff_t filled = std::ssize(cells) - std::ranges::count(cells, "");
    if (filled > best.cells) best = {.row = i, .cells = filled};
  }
  return best;
}

// The separator is the one under which a header appears, or else the one that gives most cells.
char SeparatorOf(const std::string& text, const HeaderReader& headers, const Limits& limits) {
  char best = ',';
  ptrdiff_t most_cells = 0;
  for (const char separator : {',', ';', '\t', '|'}) {
    const Table start = SplitTable(text, separator, limits, kMaxTitleRows + 1);
    HeaderGuess guess = GuessHeader(start.rows, headers);
    if (guess.sure) return separator;
    // The first line has too many cells, which is then the error to give.
    if (start.rows.empty() && ReasonOf(start.error) == "SHEET_TOO_LARGE") guess.cells = PTRDIFF_MAX;
    if (guess.cells > most_cells) best = separator;
    most_cells = std::max(most_cells, guess.cells);
  }
  return best;
}

absl::StatusOr<Sheet> OpenCsv(std::string_view bytes, const Options& options,
                              const HeaderReader& headers, const Limits& limits) {
  if (bytes.starts_with("\xD0\xCF\x11\xE0")) {
    return InvalidArgument("NOT_CSV",
                           "This is an .xls workbook, or one with a password. Save it as "
                           ".xlsx with none, or as \"CSV UTF-8\".");
  }
  if (bytes.starts_with("\xFF\xD8") || bytes.starts_with("\x89PNG")) {
    return InvalidArgument("NOT_CSV", "This is a photo. Import its folder, or enrol it by itself.");
  }
  const absl::StatusOr<std::string> text = DecodeText(bytes, options.encoding);
  if (!text.ok()) return Sheet{.problem = text.status()};
  Table table = SplitTable(*text, SeparatorOf(*text, headers, limits), limits);
  RETURN_IF_ERROR(table.error);
  return Sheet{.rows = std::move(table.rows)};
}

absl::StatusOr<Sheet> OpenWorkbook(std::string_view bytes, const Options& options,
                                   const Limits& limits) {
  ASSIGN_OR_RETURN(Workbook workbook, ReadWorkbook(bytes, options.worksheet, limits));
  Sheet sheet{.worksheets = std::move(workbook.sheets)};
  // With several sheets the user must choose, since the first might be the list of leavers.
  if (workbook.wanted_sheets == 1) {
    sheet.rows = std::move(workbook.rows);
  } else if (!sheet.worksheets.empty()) {
    sheet.problem = InvalidArgument("WHICH_SHEET",
                                    fmt::format("The workbook has the sheets \"{}\". Choose one.",
                                                fmt::join(sheet.worksheets, "\", \"")));
  }
  return sheet;
}

absl::Status NoIdColumn() {
  return InvalidArgument("NO_ID_COLUMN",
                         "Found no header with an id column and another that Lintel knows. Say "
                         "which is which, or start the file with a line like id,photo,name.");
}

// Any column may say who has left or is barred, in words that no list could foresee.
absl::Status CheckAllRead(const Sheet& sheet) {
  const std::vector<std::string> names = sheet.UnreadColumns();
  if (names.empty()) return absl::OkStatus();
  return InvalidArgument(
      "UNREAD_COLUMN", fmt::format(R"(Lintel does not read "{}", which may say who must stay out. )"
                                   "For each, filter on it, say what it holds, or ignore it.",
                                   fmt::join(names, "\", \"")));
}

// In order of first appearance. A row without an id stands alone.
std::vector<std::vector<const TableRow*>> GroupById(std::span<const TableRow> rows,
                                                    const TableRow& header, size_t id_column) {
  std::vector<std::vector<const TableRow*>> groups;
  std::map<std::string_view, size_t> group_of_id;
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

bool Sheet::HasColumn(size_t column) const {
  return std::ranges::any_of(rows, [&](const TableRow& row) {
    return column < row.cells.size() && !row.cells[column].empty();
  });
}

std::vector<std::string> Sheet::UnreadColumns() const {
  std::vector<std::string> names;
  for (size_t column = 0; column < columns.meanings.size(); ++column) {
    if (!columns.meanings[column].IsUnread() || !HasColumn(column)) continue;
    const std::string& header = rows[0].cells[column];
    names.push_back(header.empty() ? fmt::format("column {}, with no header", column + 1) : header);
  }
  return names;
}

absl::StatusOr<Sheet> OpenSheet(std::string_view bytes, const Options& options,
                                const Limits& limits) {
  const HeaderReader headers(options.columns);
  ASSIGN_OR_RETURN(Sheet sheet, bytes.starts_with("PK\3\4")
                                    ? OpenWorkbook(bytes, options, limits)
                                    : OpenCsv(bytes, options, headers, limits));
  const HeaderGuess header = GuessHeader(sheet.rows, headers);
  if (!header.sure) sheet.problem.Update(NoIdColumn());
  if (sheet.rows.empty()) return sheet;
  sheet.rows.erase(sheet.rows.begin(), sheet.rows.begin() + header.row);
  sheet.columns = headers.Read(sheet.rows[0].cells);
  sheet.problem.Update(sheet.columns.problem);
  if (!options.columns.ignore_others) sheet.problem.Update(CheckAllRead(sheet));
  return sheet;
}

absl::Status ReadRows(const Sheet& sheet, DateOrder order, const Receiver& receive) {
  RETURN_IF_ERROR(sheet.problem);
  const std::map<Field, size_t>& fields = sheet.columns.fields;
  const absl::StatusOr<absl::TimeZone> zone = LocalZone();
  if (fields.contains(Field::kValidFrom) || fields.contains(Field::kValidUntil)) {
    RETURN_IF_ERROR(zone.status());
  }
  const EntryReader reader(sheet, order, zone);
  for (const auto& group :
       GroupById(std::span(sheet.rows).subspan(1), sheet.rows[0], fields.at(Field::kId))) {
    const Place place{group.front()->line};
    absl::StatusOr<Entry> read = reader.Read(group);
    if (!read.ok()) RETURN_IF_ERROR(receive.failure({place, read.status()}));
    if (std::optional<Entry> entry = read.ok() ? *std::move(read) : reader.Salvage(group)) {
      entry->place = place;
      RETURN_IF_ERROR(receive.entry(*std::move(entry)));
    }
  }
  return absl::OkStatus();
}

}  // namespace lintel::sheet
