#include "core/sheet/entry_reader.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <absl/time/clock.h>
#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <utility>

#include "core/base/error.h"
#include "core/sheet/text.h"

namespace lintel::sheet {
namespace {

absl::Status BadRow(const std::string& message) { return InvalidArgument("BAD_ROW", message); }

absl::Status CheckNotRounded(const std::string& number) {
  if (!absl::StrContains(number, "E+") ||
      number.find_first_not_of("0123456789.,E+") != std::string::npos) {
    return absl::OkStatus();
  }
  return BadRow(fmt::format(
      "The spreadsheet has rounded a number to {}. Format that column as text, and enter it again.",
      number));
}

// Read as a list, 4,711 would give somebody the cards 4 and 711, which may be other people's.
absl::Status CheckNotGrouped(const std::string& cards) {
  constexpr size_t kLongestNumber = 64;
  static const std::regex thousands(R"(\d{1,3}(,\d{3})+(\.0+)?)");
  for (const absl::string_view item : absl::StrSplit(cards, absl::ByAnyChar(";| \r\n"))) {
    const std::string number(absl::StripSuffix(item, ","));
    if (number.size() > kLongestNumber || !std::regex_match(number, thousands)) continue;
    return BadRow(fmt::format(
        "{} may be one card or several. Write one without commas, and separate several with \";\".",
        number));
  }
  return absl::OkStatus();
}

// Splits a cell that lists labels or cards.
std::vector<std::string> ItemsIn(const std::string& list) {
  return absl::StrSplit(list, absl::ByAnyChar(";,|\r\n"), absl::SkipWhitespace());
}

// Databases often write their first or last possible day to mean "no date".
bool MeansNoDate(const std::string& text) {
  static const std::regex none(
      R"(|-|n/a|none|null|(\w{1,3}\W){0,2}(0000|0001|1753|1899|1900|9999)(\D.*|\d{4})?)",
      std::regex::icase);
  return text.size() <= kLongestDate && std::regex_match(text, none);
}

}  // namespace

EntryReader::EntryReader(const Sheet& sheet, DateOrder order, absl::StatusOr<absl::TimeZone> zone)
    : header_(sheet.rows.at(0).cells),
      columns_(sheet.columns),
      order_(order),
      zone_(std::move(zone)) {
  for (size_t i = 0; i < columns_.meanings.size(); ++i) {
    if (columns_.meanings[i].IsUsed()) needed_cells_ = i + 1;
  }
}

absl::StatusOr<Entry> EntryReader::Read(RowsOfId rows) const {
  for (const TableRow* row : rows) RETURN_IF_ERROR(CheckShape(*row));
  Entry entry;
  v1::ImportEntry& stated = entry.stated;
  ASSIGN_OR_RETURN(*stated.mutable_person_id(), Id(rows));
  RETURN_IF_ERROR(ApplyFilters(rows, stated));
  if (!stated.failed_filters().empty()) {
    stated.set_row(v1::IMPORT_ROW_FILTERED_OUT);
    return entry;
  }
  for (const TableRow* row : rows) {
    ASSIGN_OR_RETURN(const auto photo, Cell({&row, 1}, Field::kPhoto));
    if (photo && !photo->empty()) {
      entry.photos.push_back(absl::StrReplaceAll(*photo, {{"\\", "/"}}));
    }
  }
  ASSIGN_OR_RETURN(const std::optional<std::string> name, Name(rows));
  if (name) stated.set_display_name(*name);
  RETURN_IF_ERROR(ReadLabels(rows, stated));
  RETURN_IF_ERROR(ReadCards(rows, stated));
  RETURN_IF_ERROR(ReadDates(rows, stated));
  stated.set_may_be_cut(MayBeCut(*rows.back()));
  return entry;
}

std::optional<Entry> EntryReader::Salvage(RowsOfId rows) const {
  if (rows[0]->cells.size() <= columns_.fields.at(Field::kId)) return std::nullopt;
  const absl::StatusOr<std::string> id = Id(rows);
  if (!id.ok()) return std::nullopt;
  Entry entry;
  entry.stated.set_person_id(*id);
  entry.stated.set_row(v1::IMPORT_ROW_UNREADABLE);
  const auto is_whole = [&](const TableRow* row) { return CheckShape(*row).ok(); };
  if (!std::ranges::all_of(rows, is_whole)) return entry;
  const v1::ImportedTime end = Date(rows, Field::kValidUntil).value_or(v1::ImportedTime());
  if (end.has_time() && absl::FromUnixSeconds(end.time().seconds()) <= absl::Now()) {
    entry.stated.clear_row();
    *entry.stated.mutable_valid_until() = end;
  }
  return entry;
}

// A row that fails one filter is a leaver's, whatever its other cells hold.
absl::Status EntryReader::ApplyFilters(RowsOfId rows, v1::ImportEntry& stated) const {
  absl::Status fault;
  for (const auto& [column, filter] : columns_.filters) {
    const absl::StatusOr<std::string> cell = Cell(rows, column);
    if (cell.ok() && !filter->Passes(*cell)) stated.add_failed_filters(filter->name);
    fault.Update(cell.status());
  }
  return stated.failed_filters().empty() ? fault : absl::OkStatus();
}

// Whether a leaver's row, cut off within its last cell, would look like this.
bool EntryReader::MayBeCut(const TableRow& row) const {
  if (!row.is_unended) return false;
  const size_t last = row.cells.size() - 1;
  const auto filter = columns_.filters.find(last);
  if (filter != columns_.filters.end()) {
    return row.cells[last].empty() || filter->second->any_of.empty();
  }
  const auto end = columns_.fields.find(Field::kValidUntil);
  return end != columns_.fields.end() && end->second == last && row.cells[last].empty();
}

// A cut or shifted row would lose its end date.
absl::Status EntryReader::CheckShape(const TableRow& row) const {
  const auto surplus = std::span(row.cells).subspan(std::min(header_.size(), row.cells.size()));
  if (row.cells.size() >= needed_cells_ && std::ranges::all_of(surplus, &std::string::empty)) {
    return absl::OkStatus();
  }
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
  RETURN_IF_ERROR(CheckNotRounded(id));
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

absl::Status EntryReader::ReadLabels(RowsOfId rows, v1::ImportEntry& stated) const {
  ASSIGN_OR_RETURN(const auto list, Cell(rows, Field::kLabels));
  stated.set_all_labels(list.has_value());
  auto& labels = *stated.mutable_labels();
  for (const std::string& item : ItemsIn(list.value_or(""))) {
    const std::pair<std::string, std::string> label = absl::StrSplit(item, absl::MaxSplits('=', 1));
    const std::string key = Tidy(label.first);
    if (key.empty() || !absl::StrContains(item, '=') ||
        !labels.insert({key, Tidy(label.second)}).second) {
      return BadRow(fmt::format(
          "\"{}\" is not a list of labels. Write it like lab=yes; site=north, with each key once.",
          *list));
    }
  }
  for (const auto& [key, column] : columns_.labels) {
    ASSIGN_OR_RETURN(std::string value, Cell(rows, column));
    if (!value.empty()) {
      labels[key] = std::move(value);
    } else if (!list) {
      stated.add_absent_labels(key);
    }
  }
  return absl::OkStatus();
}

absl::Status EntryReader::ReadCards(RowsOfId rows, v1::ImportEntry& stated) const {
  ASSIGN_OR_RETURN(const auto list, Cell(rows, Field::kCards));
  if (!list) return absl::OkStatus();
  RETURN_IF_ERROR(CheckNotRounded(*list));
  RETURN_IF_ERROR(CheckNotGrouped(*list));
  v1::ImportedCards& cards = *stated.mutable_cards();
  for (const std::string& card : ItemsIn(*list)) cards.add_cards(Tidy(card));
  return absl::OkStatus();
}

absl::Status EntryReader::ReadDates(RowsOfId rows, v1::ImportEntry& stated) const {
  ASSIGN_OR_RETURN(const v1::ImportedTime start, Date(rows, Field::kValidFrom));
  ASSIGN_OR_RETURN(const v1::ImportedTime end, Date(rows, Field::kValidUntil));
  if (start.has_time() && end.has_time() && start.time().seconds() >= end.time().seconds()) {
    return BadRow("Access ends before it starts. Correct the dates.");
  }
  if (columns_.fields.contains(Field::kValidFrom)) *stated.mutable_valid_from() = start;
  if (columns_.fields.contains(Field::kValidUntil)) *stated.mutable_valid_until() = end;
  return absl::OkStatus();
}

absl::StatusOr<v1::ImportedTime> EntryReader::Date(RowsOfId rows, Field field) const {
  ASSIGN_OR_RETURN(const auto text, Cell(rows, field));
  v1::ImportedTime cell;
  // A start in the year 9999 is a way to say "never".
  const bool end = field == Field::kValidUntil;
  if (!text || (MeansNoDate(*text) && (end || !absl::StrContains(*text, "9999")))) return cell;
  ASSIGN_OR_RETURN(const absl::Time time,
                   ParseDate(*text, end ? DayEdge::kEnd : DayEdge::kStart, order_, zone_));
  if (end && time < absl::UnixEpoch() + absl::Hours(48)) {
    return InvalidArgument("BAD_DATE",
                           fmt::format("\"{}\" looks like a stand-in for no date. Leave "
                                       "the cell empty, or give the real last day.",
                                       *text));
  }
  cell.mutable_time()->set_seconds(absl::ToUnixSeconds(time));
  return cell;
}

}  // namespace lintel::sheet
