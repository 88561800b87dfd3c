#include "client/cli/import/table.h"

#include <absl/cleanup/cleanup.h>
#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "client/cli/text.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

// ="007" is how exports keep a spreadsheet from dropping the zeros.
std::string CellText(std::string_view raw) {
  std::string text = Tidy(raw);
  const bool is_formula =
      text.size() >= 3 && text.starts_with("=\"") && text.find('"', 2) == text.size() - 1;
  return is_formula ? Tidy(text.substr(2, text.size() - 3)) : text;
}

struct Splitter {
  Table table;
  TableRow row;
  size_t cells = 0;

  static void EndCell(void* bytes, size_t size, void* self) {
    auto& splitter = *static_cast<Splitter*>(self);
    if (++splitter.cells > kMaxTableCells) return;
    splitter.row.cells.push_back(size == 0 ? ""
                                           : CellText({static_cast<const char*>(bytes), size}));
  }

  static void EndRow(int /*terminator*/, void* self) {
    auto& splitter = *static_cast<Splitter*>(self);
    TableRow row = std::exchange(splitter.row, {});
    if (!std::ranges::all_of(row.cells, &std::string::empty))
      splitter.table.rows.push_back(std::move(row));
  }
};

}  // namespace

absl::Status TooManyCells() {
  return InvalidArgument(
      "SHEET_TOO_LARGE",
      fmt::format("It has over {} cells. Drop the columns that Lintel does not read.",
                  kMaxTableCells));
}

Table SplitTable(std::string_view text, char separator, size_t max_rows) {
  csv_parser parser{};
  constexpr int kLenient = CSV_REPALL_NL;
  constexpr int kStrict = kLenient | CSV_STRICT | CSV_STRICT_FINI;
  csv_init(&parser, kLenient);
  const absl::Cleanup release = [&] { csv_free(&parser); };
  csv_set_delim(&parser, separator);
  // By default a tab counts as padding, even where it is the separator.
  csv_set_space_func(&parser, [](unsigned char c) { return c == ' ' ? 1 : 0; });

  Splitter splitter;
  const auto stop = [&](absl::Status error) {
    splitter.table.error = std::move(error);
    return std::move(splitter.table);
  };
  const auto bad_quote = [&] {
    return stop(InvalidArgument("BAD_QUOTE",
                                fmt::format("Line {} has a stray or unclosed quote. Put the whole "
                                            "cell in quotes, and double those inside it.",
                                            splitter.row.line)));
  };
  // Fed a line at a time, because libcsv does not count them.
  for (int line = 1; !text.empty(); ++line) {
    if (splitter.table.rows.size() == max_rows) return std::move(splitter.table);
    size_t length = std::min(text.find_first_of("\r\n"), text.size() - 1);
    length += text.substr(length, 2) == "\r\n" ? 2 : 1;
    if (splitter.row.line == 0) splitter.row.line = line;
    // Once a quoted cell runs over a line's end, a stray quote may have opened it.
    csv_set_opts(&parser, splitter.row.line == line ? kLenient : kStrict);
    if (csv_parse(&parser, text.data(), length, Splitter::EndCell, Splitter::EndRow, &splitter) !=
        length)
      return bad_quote();
    if (splitter.cells > kMaxTableCells) return stop(TooManyCells());
    text.remove_prefix(length);
  }
  csv_set_opts(&parser, kStrict);
  splitter.row.is_unended = true;
  if (csv_fini(&parser, Splitter::EndCell, Splitter::EndRow, &splitter) != 0) return bad_quote();
  return std::move(splitter.table);
}

}  // namespace lintel::cli
