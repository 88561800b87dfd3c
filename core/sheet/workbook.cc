#include "core/sheet/workbook.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/time/time.h>
#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <regex>

#include "core/base/error.h"
#include "core/sheet/text.h"
#include "core/sheet/xml.h"

namespace lintel::sheet {
namespace {

constexpr int kMaxArchivedFiles = 10'000;
constexpr size_t kMaxWorksheets = 256;
// Excel's own limits are 31 characters and 65,490 styles.
constexpr size_t kLongestName = 255;
constexpr size_t kMaxStyles = 65'536;
constexpr size_t kLongestNumberFormat = 255;
constexpr double kLastSerialDay = 2'958'466;  // The end of the year 9999.

absl::Status BadWorkbook(std::string_view cause) {
  return InvalidArgument(
      "BAD_WORKBOOK", fmt::format("This is no whole .xlsx workbook: {}. Save it again as .xlsx or "
                                  "as \"CSV UTF-8\", or unpack it if it is an archive.",
                                  cause));
}

template <typename Number>
Number NumberIn(const XmlElement& element, std::string_view attribute, Number otherwise = 0) {
  Number number = 0;
  return absl::SimpleAtoi(element.Attribute(attribute), &number) ? number : otherwise;
}

// The XML files within a workbook.
class Package {
 public:
  Package(std::string_view bytes, size_t max_unpacked_bytes)
      : max_bytes_(max_unpacked_bytes), bytes_left_(max_unpacked_bytes) {
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
    archive_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
    if (!archive_) zip_source_free(source);
  }

  absl::Status Read(const std::string& name, const XmlVisitors& visitors) {
    if (archive_ && zip_get_num_entries(archive_.get(), 0) > kMaxArchivedFiles) {
      return BadWorkbook("it holds too many files");
    }
    zip_stat_t about{};
    if (!archive_ || zip_stat(archive_.get(), name.c_str(), ZIP_FL_NOCASE, &about) != 0) {
      return BadWorkbook("it lacks " + name);
    }
    if (about.size > bytes_left_) return TooLarge(max_bytes_ >> 20, "MiB when it is unpacked");
    bytes_left_ -= about.size;
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
        zip_fopen_index(archive_.get(), about.index, 0), zip_fclose);
    const absl::Status damaged = BadWorkbook(name + " is damaged");
    const auto read =
        [&, left = about.size](std::span<char> buffer) mutable -> absl::StatusOr<size_t> {
      const zip_int64_t size = file ? zip_fread(file.get(), buffer.data(), buffer.size()) : -1;
      // An archive may lie about the size.
      if (size < 0 || std::cmp_greater(size, left)) return damaged;
      left -= size;
      return size;
    };
    return ReadXml(read, visitors, damaged);
  }

 private:
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
  const size_t max_bytes_;
  size_t bytes_left_;
};

// Text that may be in several runs, each with its own font.
std::string RichText(const XmlElement& text) {
  std::string joined = text.Child("t").text;
  for (const XmlElement& run : text.children) {
    if (run.name == "r") joined += run.Child("t").text;
  }
  return joined;
}

// A cell holds a date as a number, and 007 as 7. Only its format tells.
struct NumberFormat {
  bool is_date = false;
  size_t least_digits = 0;
};

NumberFormat FormatOfCode(const std::string& written) {
  static const std::regex literal(R"("[^"]*"|\[[^\]]*\]|\\.|general)");
  const std::string code = std::regex_replace(
      absl::AsciiStrToLower(written.substr(0, kLongestNumberFormat)), literal, "");
  return {code.find_first_of("yd") != std::string::npos,
          code.find_first_not_of('0') == std::string::npos ? code.size() : 0};
}

// Returns the number formats, indexed by a cell's style number.
absl::StatusOr<std::vector<NumberFormat>> ReadFormats(Package& package, const std::string& part) {
  std::map<int, NumberFormat> by_id;
  std::vector<int> ids;
  size_t count = 0;
  const auto check_count = [&] {
    return ++count > kMaxStyles ? BadWorkbook("it has too many styles") : absl::OkStatus();
  };
  const auto add_code = [&](const XmlElement& format) {
    by_id[NumberIn<int>(format, "numFmtId")] = FormatOfCode(format.Attribute("formatCode"));
    return check_count();
  };
  const auto add_style = [&](const XmlElement& style) {
    ids.push_back(NumberIn<int>(style, "numFmtId"));
    return check_count();
  };
  RETURN_IF_ERROR(package.Read(part, {{"numFmts/numFmt", add_code}, {"cellXfs/xf", add_style}}));
  std::vector<NumberFormat> formats;
  for (const int id : ids) {
    // Excel's built-in date formats have no code in the file: ECMA-376 part 1, 18.8.30.
    formats.emplace_back(by_id[id]).is_date |=
        (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
  }
  return formats;
}

// Turns a cell's XML into text, with the strings and formats that all sheets share.
struct CellReader {
  // The shared texts, end to end, and where each begins.
  std::string strings;
  std::vector<size_t> string_starts = {0};
  std::vector<NumberFormat> formats;
  absl::CivilSecond day_zero{1899, 12, 30};

  absl::Status AddString(const XmlElement& text, const Limits& limits) {
    strings += RichText(text);
    string_starts.push_back(strings.size());
    if (string_starts.size() > limits.cells) return TooLarge(limits.cells, "cells");
    if (strings.size() > limits.text_bytes) return TooLarge(limits.text_bytes >> 20, "MiB of text");
    return absl::OkStatus();
  }

  std::string SharedString(const std::string& number) const {
    size_t index = 0;
    if (!absl::SimpleAtoi(number, &index) || index >= string_starts.size() - 1) return "#REF!";
    return strings.substr(string_starts[index], string_starts[index + 1] - string_starts[index]);
  }

  std::string Number(double value, NumberFormat format) const {
    if (!format.is_date || !std::isfinite(value) || value < 0 || value >= kLastSerialDay) {
      // Past 15 digits a spreadsheet has rounded it, and the exponent shows that.
      return fmt::format("{:0{}.15G}", value, std::max<size_t>(format.least_digits, 1));
    }
    const absl::CivilSecond time = day_zero + std::llround(value * 86'400);
    const absl::CivilDay day(time);
    return time == day ? absl::FormatCivilTime(day) : absl::FormatCivilTime(time);
  }

  std::string Text(const XmlElement& cell) const {
    const std::string type = cell.Attribute("t", "n");
    std::string value = cell.Child("v").text;
    if (type == "inlineStr") return RichText(cell.Child("is"));
    // A formula that no program has worked out yet.
    if (value.empty()) return !cell.Child("f").name.empty() && type != "str" ? "#VALUE!" : "";
    if (type == "b") return value == "1" ? "TRUE" : "FALSE";
    if (type == "s") return SharedString(value);
    // Midnight is dropped, so that an end date includes its whole day.
    if (type == "d") return value.substr(0, value.find("T00:00:00"));
    const auto style = NumberIn<size_t>(cell, "s");
    double number = 0;
    if (type != "n" || !absl::SimpleAtod(value, &number)) return value;
    return Number(number, style < formats.size() ? formats[style] : NumberFormat());
  }
};

// From 0, for a reference such as "AB7". A cell without one follows the last.
size_t ColumnOf(std::string_view reference, size_t next) {
  size_t column = 0;
  for (const char letter : reference.substr(0, 3)) {
    if (absl::ascii_isupper(letter)) column = 26 * column + (letter - 'A' + 1);
  }
  return column == 0 ? next : column - 1;
}

// One for all sheets, so that the limit on text holds for them together.
class RowReader {
 public:
  RowReader(const CellReader& cells, const Limits& limits) : cells_(cells), limits_(limits) {}

  // With `first_only`, it stops at the first row that is not blank.
  absl::StatusOr<std::vector<TableRow>> Read(Package& package, const std::string& part,
                                             bool first_only) {
    std::vector<TableRow> rows;
    size_t width = 0;
    int line = 0;
    const auto add = [&](const XmlElement& xml) -> absl::Status {
      TableRow row{line = std::min(NumberIn(xml, "r", line + 1), INT_MAX - 1)};
      RETURN_IF_ERROR(ReadCells(xml, row.cells));
      if (row.cells.empty()) return absl::OkStatus();
      width = std::max(width, row.cells.size());
      row.cells.shrink_to_fit();
      rows.push_back(std::move(row));
      if (first_only) return absl::CancelledError();
      if (rows.size() > limits_.rows) return TooLarge(limits_.rows, "rows");
      if (width * rows.size() > limits_.cells) return TooLarge(limits_.cells, "cells");
      return absl::OkStatus();
    };
    absl::Status status = package.Read(part, {{"sheetData/row", add}});
    if (!status.ok() && !absl::IsCancelled(status)) return status;
    for (TableRow& row : rows) {
      row.cells.reserve(width);
      row.cells.resize(width);
    }
    return rows;
  }

 private:
  absl::Status ReadCells(const XmlElement& row, std::vector<std::string>& texts) {
    size_t next = 0;
    for (const XmlElement& cell : row.children) {
      if (cell.name != "c") continue;
      const size_t column = ColumnOf(cell.Attribute("r"), next);
      next = column + 1;
      const std::string raw = cells_.Text(cell);
      if (raw.size() > limits_.cell_bytes) return TooLarge(limits_.cell_bytes, "bytes in one cell");
      std::string text = Tidy(raw);
      // Many cells can refer to one long text.
      text_bytes_ += std::max(raw.size(), text.size());
      if (text_bytes_ > limits_.text_bytes) {
        return TooLarge(limits_.text_bytes >> 20, "MiB of text");
      }
      if (text.empty()) continue;
      if (column >= limits_.columns) return TooLarge(limits_.columns, "columns");
      texts.resize(std::max(texts.size(), next));
      texts[column] = std::move(text);
    }
    return absl::OkStatus();
  }

  const CellReader& cells_;
  const Limits& limits_;
  size_t text_bytes_ = 0;
};

// The files within the archive that hold each part of the workbook.
struct WorkbookIndex {
  std::vector<std::pair<std::string, std::string>> sheets;  // The visible ones' names and files.
  std::string strings_part, styles_part;
  bool counts_from_1904 = false;
};

absl::StatusOr<WorkbookIndex> ReadIndex(Package& package) {
  WorkbookIndex index;
  std::map<std::string, std::string> parts;  // Of the worksheets, by the id of their link.
  const auto add_link = [&](const XmlElement& link) {
    const std::string target = Cut(link.Attribute("Target"), kLongestName);
    const std::string part = target.starts_with('/') ? target.substr(1) : "xl/" + target;
    const std::string type = link.Attribute("Type");
    if (type.ends_with("/worksheet")) parts[Cut(link.Attribute("Id"), kLongestName)] = part;
    if (type.ends_with("/sharedStrings")) index.strings_part = part;
    if (type.ends_with("/styles")) index.styles_part = part;
    return parts.size() > kMaxWorksheets ? TooLarge(kMaxWorksheets, "sheets") : absl::OkStatus();
  };
  const auto add_sheet = [&](const XmlElement& sheet) {
    const auto part = parts.extract(sheet.Attribute("id"));
    if (part && sheet.Attribute("state", "visible") == "visible") {
      index.sheets.emplace_back(Cut(sheet.Attribute("name"), kLongestName), part.mapped());
    }
    return absl::OkStatus();
  };
  const auto note_epoch = [&](const XmlElement& properties) {
    const std::string setting = properties.Attribute("date1904");
    index.counts_from_1904 = setting == "1" || setting == "true";
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(
      package.Read("xl/_rels/workbook.xml.rels", {{"Relationships/Relationship", add_link}}));
  RETURN_IF_ERROR(package.Read("xl/workbook.xml",
                               {{"sheets/sheet", add_sheet}, {"workbook/workbookPr", note_epoch}}));
  return index;
}

}  // namespace

absl::StatusOr<Workbook> ReadWorkbook(std::string_view bytes, const std::string& wanted_name,
                                      const Limits& limits) {
  Package package(bytes, limits.unpacked_bytes);
  ASSIGN_OR_RETURN(const WorkbookIndex index, ReadIndex(package));
  CellReader cells;
  if (index.counts_from_1904) cells.day_zero = absl::CivilSecond(1904, 1, 1);
  if (!index.strings_part.empty()) {
    const auto add = [&](const XmlElement& text) { return cells.AddString(text, limits); };
    RETURN_IF_ERROR(package.Read(index.strings_part, {{"sst/si", add}}));
  }
  if (!index.styles_part.empty()) {
    ASSIGN_OR_RETURN(cells.formats, ReadFormats(package, index.styles_part));
  }

  Workbook workbook;
  RowReader reader(cells, limits);
  for (const auto& [name, part] : index.sheets) {
    const bool wanted = wanted_name.empty() || Fold(name) == Fold(wanted_name);
    const bool kept = wanted && workbook.wanted_sheets == 0;
    ASSIGN_OR_RETURN(std::vector<TableRow> rows, reader.Read(package, part, /*first_only=*/!kept));
    if (rows.empty()) continue;
    workbook.sheets.push_back(name);
    if (wanted) ++workbook.wanted_sheets;
    if (kept) workbook.rows = std::move(rows);
  }
  return workbook;
}

}  // namespace lintel::sheet
