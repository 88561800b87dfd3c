#include "core/sheet/table.h"

#include <absl/cleanup/cleanup.h>
#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/sheet/text.h"

namespace lintel::sheet {
namespace {

// ="007" is how exports keep a spreadsheet from dropping the zeros.
std::string CellText(std::string_view raw) {
  std::string text = Tidy(raw);
  const bool is_formula =
      text.size() >= 3 && text.starts_with("=\"") && text.find('"', 2) == text.size() - 1;
  return is_formula ? Tidy(text.substr(2, text.size() - 3)) : text;
}

struct Splitter {
  const Limits& limits;
  Table table = {};
  TableRow row = {};
  size_t cells = 0;
  size_t text_bytes = 0;

  absl::Status AddCell(std::string_view raw) {
    if (++cells > limits.cells) return TooLarge(limits.cells, "cells");
    if (raw.size() > limits.cell_bytes) return TooLarge(limits.cell_bytes, "bytes in one cell");
    std::string text = CellText(raw);
    // Some programs fill every line up with separators.
    if (row.cells.size() == limits.columns) {
      return text.empty() ? absl::OkStatus() : TooLarge(limits.columns, "columns");
    }
    text_bytes += text.size();
    if (text_bytes > limits.text_bytes) return TooLarge(limits.text_bytes >> 20, "MiB of text");
    row.cells.push_back(std::move(text));
    return absl::OkStatus();
  }

  static void EndCell(void* bytes, size_t size, void* self) {
    auto& splitter = *static_cast<Splitter*>(self);
    absl::Status& error = splitter.table.error;
    if (error.ok()) error = splitter.AddCell({static_cast<const char*>(bytes), size});
  }

  static void EndRow(int /*terminator*/, void* self) {
    auto& splitter = *static_cast<Splitter*>(self);
    Table& table = splitter.table;
    TableRow row = std::exchange(splitter.row, {});
    if (!table.error.ok() || std::ranges::all_of(row.cells, &std::string::empty)) return;
    row.cells.shrink_to_fit();
    table.rows.push_back(std::move(row));
    const size_t most = splitter.limits.rows;
    if (table.rows.size() > most) table.error = TooLarge(most, "rows");
  }
};

}  // namespace

absl::Status TooLarge(size_t limit, std::string_view what) {
  return InvalidArgument(
      "SHEET_TOO_LARGE",
      fmt::format(
          "It has over {} {}. Drop the columns and rows that Lintel does not need, and save "
          "it as \"CSV UTF-8\".",
          limit, what));
}

Table SplitTable(std::string_view text, char separator, const Limits& limits, size_t max_rows) {
  csv_parser parser{};
  constexpr int kLenient = CSV_REPALL_NL;
  constexpr int kStrict = kLenient | CSV_STRICT | CSV_STRICT_FINI;
  csv_init(&parser, kLenient);
  const absl::Cleanup release = [&] { csv_free(&parser); };
  csv_set_delim(&parser, separator);
  // By default a tab counts as padding, even where it is the separator.
  csv_set_space_func(&parser, [](unsigned char c) { return c == ' ' ? 1 : 0; });
  // By default a long cell's buffer grows 128 bytes at a time.
  csv_set_blk_size(&parser, size_t{256} << 10);

  Splitter splitter{limits};
  const auto stop = [&](const absl::Status& error) {
    splitter.table.error.Update(error);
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
        length) {
      return bad_quote();
    }
    if (!splitter.table.error.ok()) return std::move(splitter.table);
    text.remove_prefix(length);
  }
  csv_set_opts(&parser, kStrict);
  splitter.row.is_unended = true;
  if (csv_fini(&parser, Splitter::EndCell, Splitter::EndRow, &splitter) != 0) return bad_quote();
  return std::move(splitter.table);
}

}  // namespace lintel::sheet
