#include "client/cli/import/workbook.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/time/time.h>
#include <fmt/format.h>
#include <pugixml.hpp>
#include <zip.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <regex>

#include "client/cli/text.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

constexpr size_t kMaxUnpackedBytes = size_t{256} << 20;
constexpr size_t kMaxColumns = 16'384;
constexpr size_t kLongestNumberFormat = 255;
constexpr double kLastSerialDay = 2'958'466;  // The end of the year 9999.

absl::Status BadWorkbook(std::string_view cause) {
  return InvalidArgument(
      "BAD_WORKBOOK", fmt::format("This is no whole .xlsx workbook: {}. Save it again as .xlsx or "
                                  "as \"CSV UTF-8\", or unpack it if it is an archive.",
                                  cause));
}

// Some programs write <x:row> for <row>.
struct PrefixRemover : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& node) override {
    const std::string name = node.name();
    if (const size_t colon = name.find(':'); colon != std::string::npos)
      node.set_name(&name[colon + 1]);
    return true;
  }
};

// The XML files within a workbook.
class Package {
 public:
  explicit Package(std::string_view bytes) {
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
    archive_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
    if (!archive_) zip_source_free(source);
  }

  bool Has(const std::string& name) const {
    return archive_ && zip_name_locate(archive_.get(), name.c_str(), ZIP_FL_NOCASE) >= 0;
  }

  absl::StatusOr<pugi::xml_document> Read(const std::string& name) {
    zip_stat_t about{};
    if (!Has(name) || zip_stat(archive_.get(), name.c_str(), ZIP_FL_NOCASE, &about) != 0) {
      return BadWorkbook("it lacks " + name);
    }
    if (about.size > bytes_left_) return BadWorkbook("unpacked, it is over 256 MiB");
    bytes_left_ -= about.size;
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
        zip_fopen_index(archive_.get(), about.index, 0), zip_fclose);
    // One byte more, since the checksum is compared only at the end.
    std::string xml(about.size + 1, '\0');
    pugi::xml_document document;
    if (!file || std::cmp_not_equal(zip_fread(file.get(), xml.data(), xml.size()), about.size) ||
        !document.load_buffer(xml.data(), about.size,
                              pugi::parse_default | pugi::parse_ws_pcdata_single)) {
      return BadWorkbook(name + " is damaged");
    }
    PrefixRemover remover;
    document.traverse(remover);
    return document;
  }

 private:
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
  size_t bytes_left_ = kMaxUnpackedBytes;
};

// Text that may be in several runs, each with its own font.
std::string RichText(pugi::xml_node text) {
  std::string joined = text.child_value("t");
  for (const pugi::xml_node run : text.children("r")) joined += run.child_value("t");
  return joined;
}

// A cell holds a date as a number, and 007 as 7. Only its format tells.
struct NumberFormat {
  bool is_date = false;
  size_t least_digits = 0;
};

std::vector<NumberFormat> NumberFormats(pugi::xml_node styles) {
  std::map<int, std::string> codes;
  for (const pugi::xml_node format : styles.child("numFmts").children("numFmt")) {
    codes[format.attribute("numFmtId").as_int()] = format.attribute("formatCode").value();
  }
  static const std::regex literal(R"("[^"]*"|\[[^\]]*\]|\\.|general)");
  std::vector<NumberFormat> formats;
  for (const pugi::xml_node style : styles.child("cellXfs").children("xf")) {
    const int id = style.attribute("numFmtId").as_int();
    const std::string code = std::regex_replace(
        absl::AsciiStrToLower(codes[id].substr(0, kLongestNumberFormat)), literal, "");
    // These have no code in the file: ECMA-376 part 1, 18.8.30.
    const bool built_in_date =
        (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
    formats.push_back({built_in_date || code.find_first_of("yd") != std::string::npos,
                       code.find_first_not_of('0') == std::string::npos ? code.size() : 0});
  }
  return formats;
}

// What all of a workbook's sheets refer to.
struct CellReader {
  std::vector<std::string> strings;
  std::vector<NumberFormat> formats;
  absl::CivilSecond day_zero{1899, 12, 30};

  std::string Number(double value, NumberFormat format) const {
    if (!format.is_date || !std::isfinite(value) || value < 0 || value >= kLastSerialDay) {
      // Past 15 digits a spreadsheet has rounded it, and the exponent shows that.
      return fmt::format("{:0{}.15G}", value, std::max<size_t>(format.least_digits, 1));
    }
    const absl::CivilSecond time = day_zero + std::llround(value * 86'400);
    const absl::CivilDay day(time);
    return time == day ? absl::FormatCivilTime(day) : absl::FormatCivilTime(time);
  }

  std::string Text(pugi::xml_node cell) const {
    const std::string type = cell.attribute("t").as_string("n");
    std::string value = cell.child_value("v");
    if (type == "inlineStr") return RichText(cell.child("is"));
    // A formula that no program has worked out yet.
    if (value.empty()) return !cell.child("f").empty() && type != "str" ? "#VALUE!" : "";
    if (type == "b") return value == "1" ? "TRUE" : "FALSE";
    if (size_t index = 0; type == "s") {
      return absl::SimpleAtoi(value, &index) && index < strings.size() ? strings[index] : "#REF!";
    }
    // A date with no time of day counts whole.
    if (type == "d") return value.substr(0, value.find("T00:00:00"));
    const size_t style = cell.attribute("s").as_uint();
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

absl::StatusOr<std::vector<TableRow>> RowsOf(pugi::xml_node data, const CellReader& reader) {
  std::vector<TableRow> rows;
  size_t width = 0;
  size_t text_bytes = 0;
  int line = 0;
  for (const pugi::xml_node xml_row : data.children("row")) {
    TableRow row{line = std::min(xml_row.attribute("r").as_int(line + 1), INT_MAX - 1)};
    size_t next = 0;
    for (const pugi::xml_node cell : xml_row.children("c")) {
      const size_t column = ColumnOf(cell.attribute("r").value(), next);
      next = column + 1;
      std::string text = Tidy(reader.Text(cell));
      if (text.empty()) continue;
      // Many cells can refer to one long text.
      text_bytes += text.size();
      if (column >= kMaxColumns || text_bytes > kMaxUnpackedBytes) return TooManyCells();
      row.cells.resize(std::max(row.cells.size(), next));
      row.cells[column] = std::move(text);
    }
    width = std::max(width, row.cells.size());
    if (!row.cells.empty()) rows.push_back(std::move(row));
    if (width * rows.size() > kMaxTableCells) return TooManyCells();
  }
  for (TableRow& row : rows) row.cells.resize(width);
  return rows;
}

}  // namespace

absl::StatusOr<std::vector<Worksheet>> ReadWorkbook(std::string_view bytes) {
  Package package(bytes);
  ASSIGN_OR_RETURN(const pugi::xml_document index, package.Read("xl/workbook.xml"));
  ASSIGN_OR_RETURN(const pugi::xml_document links, package.Read("xl/_rels/workbook.xml.rels"));
  const pugi::xml_node workbook = index.child("workbook");
  CellReader reader;
  if (workbook.child("workbookPr").attribute("date1904").as_bool())
    reader.day_zero = absl::CivilSecond(1904, 1, 1);
  std::map<std::string, std::string> parts;  // By the id of their link.
  for (const pugi::xml_node link : links.child("Relationships").children("Relationship")) {
    const std::string target = link.attribute("Target").value();
    const std::string part = target.starts_with('/') ? target.substr(1) : "xl/" + target;
    const std::string type = link.attribute("Type").value();
    if (type.ends_with("/worksheet")) parts[link.attribute("Id").value()] = part;
    if (!type.ends_with("/sharedStrings") && !type.ends_with("/styles")) continue;
    ASSIGN_OR_RETURN(const pugi::xml_document shared, package.Read(part));
    for (const pugi::xml_node text : shared.child("sst").children("si"))
      reader.strings.push_back(RichText(text));
    if (type.ends_with("/styles")) reader.formats = NumberFormats(shared.child("styleSheet"));
  }

  std::vector<Worksheet> sheets;
  for (const pugi::xml_node sheet : workbook.child("sheets").children("sheet")) {
    const auto is_link = [](pugi::xml_attribute a) { return absl::EndsWith(a.name(), ":id"); };
    const auto part = parts.find(sheet.find_attribute(is_link).value());
    if (part == parts.end() ||
        sheet.attribute("state").as_string("visible") != std::string("visible"))
      continue;
    ASSIGN_OR_RETURN(const pugi::xml_document cells, package.Read(part->second));
    ASSIGN_OR_RETURN(auto rows, RowsOf(cells.child("worksheet").child("sheetData"), reader));
    if (!rows.empty()) sheets.push_back({sheet.attribute("name").value(), std::move(rows)});
  }
  return sheets;
}

}  // namespace lintel::cli
