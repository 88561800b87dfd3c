#include "client/cli/import/entry_reader.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "client/cli/text.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

absl::Status BadRow(const std::string& message) { return InvalidArgument("BAD_ROW", message); }

}  // namespace

EntryReader::EntryReader(const std::filesystem::path& file, const TableRow& header, Columns columns,
                         DateOrder order)
    : folder_(file.parent_path()),
      header_(header.cells),
      columns_(std::move(columns)),
      order_(order) {}

absl::StatusOr<RosterEntry> EntryReader::Read(RowsOfId rows) {
  RosterEntry entry;
  for (const TableRow* row : rows) {
    RETURN_IF_ERROR(CheckShape(*row));
    ASSIGN_OR_RETURN(const auto photo, Cell({&row, 1}, Field::kPhoto));
    if (photo && !photo->empty()) entry.photos.push_back(FindPhoto(*photo));
  }
  ASSIGN_OR_RETURN(entry.id, Id(rows));
  ASSIGN_OR_RETURN(entry.details.name, Name(rows));
  RETURN_IF_ERROR(ReadLabels(rows, entry.details));
  ASSIGN_OR_RETURN(entry.details.valid_from, Date(rows, Field::kValidFrom));
  ASSIGN_OR_RETURN(entry.details.valid_until, Date(rows, Field::kValidUntil));
  if (entry.details.valid_from && entry.details.valid_until &&
      entry.details.valid_from >= entry.details.valid_until) {
    return BadRow("Access ends before it starts. Correct the dates.");
  }
  return entry;
}

// A cut or shifted row would lose its end date.
absl::Status EntryReader::CheckShape(const TableRow& row) const {
  size_t needed = 0;
  for (const auto& [field, column] : columns_.fields) needed = std::max(needed, column + 1);
  for (const auto& [key, column] : columns_.labels) needed = std::max(needed, column + 1);
  const auto surplus = std::span(row.cells).subspan(std::min(header_.size(), row.cells.size()));
  if (row.cells.size() >= needed && std::ranges::all_of(surplus, &std::string::empty))
    return absl::OkStatus();
  return BadRow(
      fmt::format("Line {} has {} cells and the header {}. Complete the row, and put quotes round "
                  "a cell that holds the separator.",
                  row.line, row.cells.size(), header_.size()));
}

// Further rows of an id may leave a cell empty, but not contradict it.
absl::StatusOr<std::string> EntryReader::Cell(RowsOfId rows, size_t column) const {
  const TableRow* source = rows.front();
  for (const TableRow* row : rows) {
    const std::string& cell = row->cells[column];
    if (cell == "#N/A" || (cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?') ||
                                                     cell.starts_with("###")))) {
      return BadRow(fmt::format(R"("{}" holds the spreadsheet error {}. Correct it.)",
                                header_[column], cell));
    }
    if (source->cells[column].empty()) source = row;
    if (!cell.empty() && cell != source->cells[column]) {
      return BadRow(
          fmt::format(R"(Lines {} and {} have the same id but differ in "{}". Make them agree.)",
                      source->line, row->line, header_[column]));
    }
  }
  return source->cells[column];
}

// Nothing if there is no such column.
absl::StatusOr<std::optional<std::string>> EntryReader::Cell(RowsOfId rows, Field field) const {
  if (!columns_.fields.contains(field)) return std::nullopt;
  return Cell(rows, columns_.fields.at(field));
}

absl::StatusOr<std::string> EntryReader::Id(RowsOfId rows) const {
  ASSIGN_OR_RETURN(std::string id, Cell(rows, columns_.fields.at(Field::kId)));
  if (id.empty()) return BadRow("The id is empty. Fill it in, or remove the row.");
  if (absl::StrContains(id, "E+") && id.find_first_not_of("0123456789.,E+") == std::string::npos) {
    return BadRow(fmt::format(
        "The spreadsheet has rounded the id to {}. Format that column as text, and enter it again.",
        id));
  }
  return id;
}

absl::StatusOr<std::optional<std::string>> EntryReader::Name(RowsOfId rows) const {
  ASSIGN_OR_RETURN(std::optional<std::string> name, Cell(rows, Field::kName));
  ASSIGN_OR_RETURN(const auto first, Cell(rows, Field::kFirstName));
  ASSIGN_OR_RETURN(const auto last, Cell(rows, Field::kLastName));
  if (!name && (first || last)) name = first.value_or("") + " " + last.value_or("");
  if (name) {
    std::ranges::replace_if(*name, absl::ascii_isspace, ' ');
    absl::RemoveExtraAsciiWhitespace(&*name);
  }
  return name;
}

absl::Status EntryReader::ReadLabels(RowsOfId rows, StatedDetails& details) const {
  ASSIGN_OR_RETURN(const auto list, Cell(rows, Field::kLabels));
  details.all_labels = list.has_value();
  const std::string items = list.value_or("");
  for (const auto& item :
       absl::StrSplit(items, absl::ByAnyChar(";,|\r\n"), absl::SkipWhitespace())) {
    const std::pair<std::string, std::string> label = absl::StrSplit(item, absl::MaxSplits('=', 1));
    const std::string key = Tidy(label.first);
    if (key.empty() || !absl::StrContains(item, '=') ||
        !details.labels.emplace(key, Tidy(label.second)).second) {
      return BadRow(fmt::format(
          "\"{}\" is not a list of labels. Write it like lab=yes; site=north, with each key once.",
          *list));
    }
  }
  for (const auto& [key, column] : columns_.labels) {
    ASSIGN_OR_RETURN(std::string value, Cell(rows, column));
    if (!value.empty() || !details.all_labels) details.labels[key] = std::move(value);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<absl::Time>> EntryReader::Date(RowsOfId rows, Field field) const {
  ASSIGN_OR_RETURN(const auto text, Cell(rows, field));
  if (!text) return std::nullopt;
  const bool end = field == Field::kValidUntil;
  for (const char* none : {"", "-", "n/a", "none", "null"}) {
    if (absl::EqualsIgnoreCase(*text, none))
      return end ? absl::InfiniteFuture() : absl::InfinitePast();
  }
  ASSIGN_OR_RETURN(const absl::Time time,
                   ParseDate(*text, end ? DayEdge::kEnd : DayEdge::kStart, order_));
  return absl::FromUnixSeconds(absl::ToUnixSeconds(time));
}

// As Windows and macOS would: without regard to case, or to how accents are stored.
std::filesystem::path EntryReader::FindPhoto(std::string written) {
  std::ranges::replace(written, '\\', '/');
  std::filesystem::path path = folder_;
  for (const std::filesystem::path& part : std::filesystem::path(written)) {
    std::error_code absent;
    if (exists(path / part, absent)) {
      path /= part;
      continue;
    }
    const auto [listing, unlisted] = listings_.try_emplace(path);
    auto& names = listing->second;
    if (unlisted) {
      for (const auto& entry : std::filesystem::directory_iterator(path / ".", absent)) {
        names.emplace(Fold(entry.path().filename().string()), entry.path().filename());
      }
    }
    const std::string key = Fold(part.string());
    path /= names.count(key) == 1 ? names.find(key)->second : part;
  }
  return path;
}

}  // namespace lintel::cli
