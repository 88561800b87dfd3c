#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/sheet/file_list.h"
#include "core/sheet/sheet.h"
#include "core/sheet/text.h"
#include "server/api/convert.h"
#include "server/api/handlers.h"

namespace lintel::rpc {
namespace {

static_assert(static_cast<int>(DateOrder::kMonthFirst) == v1::DateOrder_MAX);
static_assert(static_cast<int>(sheet::Field::kValidUntil) + 1 == v1::SHEET_FIELD_LABEL);

constexpr size_t kMaxSheetBytes = size_t{16} << 20;
constexpr sheet::Limits kSheetLimits = {.unpacked_bytes = size_t{96} << 20,
                                        .text_bytes = size_t{32} << 20,
                                        .cells = 2'000'000,
                                        .rows = 200'000,
                                        .columns = 256,
                                        .cell_bytes = size_t{32} << 10};
constexpr int kMaxSheetPeople = 100'000;
constexpr int kMaxFileNames = 190'000;
constexpr int kMaxSheetOptions = 1000;
constexpr size_t kMaxOptionBytes = 1024;
constexpr size_t kMaxSheetReplyBytes = size_t{48} << 20;
constexpr int kItemsPerReply = 1000;

constexpr int kSamples = 3;
constexpr size_t kFewValues = 20;
constexpr size_t kSampleBytes = 100;

using Texts = google::protobuf::RepeatedPtrField<std::string>;

absl::Status CheckTexts(const std::string& name, const Texts& texts, int most) {
  RETURN_IF_ERROR(CheckRange("The number of " + name, texts.size(), 0, most));
  const std::string each = "Each of " + name;
  for (const std::string& text : texts)
    RETURN_IF_ERROR(CheckLength(each, text, 0, kMaxOptionBytes));
  return absl::OkStatus();
}

absl::Status AddColumnChoice(const v1::ColumnChoice& choice, sheet::ColumnChoices& choices) {
  RETURN_IF_ERROR(CheckLength("A column's header", choice.header(), 0, kMaxOptionBytes));
  RETURN_IF_ERROR(CheckRange("A column's field", choice.field(), 1, v1::SheetField_MAX));
  const bool is_label = choice.field() == v1::SHEET_FIELD_LABEL;
  const std::string key = Tidy(Cut(choice.label_key(), kMaxOptionBytes));
  if (is_label) RETURN_IF_ERROR(CheckLength("label_key", key, 1, 64));
  const bool is_first =
      is_label ? choices.label_headers.emplace(key, choice.header()).second
               : choices.headers.emplace(static_cast<sheet::Field>(choice.field()), choice.header())
                     .second;
  if (is_first) return absl::OkStatus();
  return InvalidArgument("INVALID_FIELD",
                         "Two columns are chosen for the same thing. Choose one of them.");
}

absl::StatusOr<sheet::Options> SheetOptionsFrom(const v1::SheetOptions& given) {
  RETURN_IF_ERROR(CheckRange("date_order", given.date_order(), 0, v1::DateOrder_MAX));
  RETURN_IF_ERROR(CheckLength("worksheet", given.worksheet(), 0, kMaxOptionBytes));
  RETURN_IF_ERROR(CheckLength("encoding", given.encoding(), 0, kMaxOptionBytes));
  RETURN_IF_ERROR(CheckRange("The number of columns", given.columns_size(), 0, kMaxSheetOptions));
  RETURN_IF_ERROR(CheckRange("The number of filters", given.filters_size(), 0, kMaxSheetOptions));
  RETURN_IF_ERROR(CheckTexts("ignored_columns", given.ignored_columns(), kMaxSheetOptions));
  sheet::Options options{.worksheet = given.worksheet(),
                         .date_order = static_cast<DateOrder>(given.date_order())};
  if (!given.encoding().empty()) options.encoding = given.encoding();
  sheet::ColumnChoices& choices = options.columns;
  choices.ignored.assign(given.ignored_columns().begin(), given.ignored_columns().end());
  choices.ignore_others = given.ignore_other_columns();
  for (const v1::ColumnChoice& choice : given.columns())
    RETURN_IF_ERROR(AddColumnChoice(choice, choices));
  for (const v1::RowFilter& filter : given.filters()) {
    RETURN_IF_ERROR(CheckLength("A filter's header", filter.header(), 1, kMaxOptionBytes));
    RETURN_IF_ERROR(CheckTexts("any_of", filter.any_of(), kMaxSheetOptions));
    RETURN_IF_ERROR(CheckTexts("none_of", filter.none_of(), kMaxSheetOptions));
    // An empty filter would pass every row, and yet silence UNREAD_COLUMN for its column.
    if (filter.any_of().empty() && filter.none_of().empty()) {
      return InvalidArgument("INVALID_FIELD", "A filter has no value. Give it one, or remove it.");
    }
    sheet::RowFilter& added = choices.FilterOn(filter.header());
    for (const std::string& value : filter.any_of()) added.Allow(value);
    for (const std::string& value : filter.none_of()) added.Forbid(value);
  }
  return options;
}

// The message is cut, since it may quote a long cell.
v1::ImportProblem SheetProblem(const absl::Status& problem) {
  constexpr size_t kLongestMessage = 2000;
  v1::ImportProblem out;
  out.set_reason(ReasonOf(problem));
  out.set_message(Cut(std::string(problem.message()), kLongestMessage));
  return out;
}

void DescribeCells(const sheet::Sheet& opened, size_t index, v1::SheetColumn& column) {
  std::map<std::string_view, int> counts;
  bool few = true;
  for (const sheet::TableRow& row : std::span(opened.rows).subspan(1)) {
    const std::string_view cell = index < row.cells.size() ? row.cells[index] : std::string_view();
    if (counts[cell]++ == 0 && !cell.empty() && column.samples_size() < kSamples) {
      column.add_samples(Cut(cell, kSampleBytes));
    }
    few = few && counts.size() <= kFewValues && cell.size() <= kSampleBytes;
    if (!few && column.samples_size() == kSamples) break;
  }
  if (!few) return;
  std::vector<std::pair<std::string_view, int>> ranked(counts.begin(), counts.end());
  std::ranges::sort(ranked, {}, [](const auto& one) { return std::pair(-one.second, one.first); });
  for (const auto& [cell, rows] : ranked) {
    v1::CellCount& added = *column.add_values();
    added.set_value(std::string(cell));
    added.set_rows(rows);
  }
}

void DescribeSheet(const sheet::Sheet& opened, v1::SheetLayout& layout) {
  layout.mutable_worksheets()->Add(opened.worksheets.begin(), opened.worksheets.end());
  if (!opened.problem.ok()) *layout.mutable_problem() = SheetProblem(opened.problem);
  if (opened.rows.empty()) return;
  layout.set_row_count(static_cast<int>(opened.rows.size() - 1));
  for (size_t i = 0; i < opened.columns.meanings.size(); ++i) {
    if (!opened.HasColumn(i)) continue;
    const sheet::Meaning& meaning = opened.columns.meanings[i];
    v1::SheetColumn& column = *layout.add_columns();
    column.set_header(Cut(opened.rows[0].cells[i], kMaxOptionBytes));
    if (meaning.field) column.set_field(static_cast<v1::SheetField>(*meaning.field));
    if (meaning.label) column.set_field(v1::SHEET_FIELD_LABEL);
    column.set_label_key(Cut(meaning.label.value_or(""), kMaxOptionBytes));
    column.set_filtered(meaning.filtered);
    column.set_unread(meaning.IsUnread());
    DescribeCells(opened, i, column);
  }
}

// Buffers the entries and failures, since the layout has their counts and is sent first. The
// replies wait as bytes, which take far less memory than their messages.
class SheetReplies {
 public:
  explicit SheetReplies(v1::SheetLayout& layout) : layout_(layout) {}

  // `files` resolves the photos' cells. It is null for a folder, whose photos are file names
  // already.
  absl::Status Add(sheet::Entry entry, const sheet::FileList* files) {
    if (layout_.entry_count() == kMaxSheetPeople) return sheet::TooLarge(kMaxSheetPeople, "people");
    layout_.set_entry_count(layout_.entry_count() + 1);
    v1::SheetEntry& out = *reply_.add_entries();
    *out.mutable_entry() = std::move(entry.stated);
    out.set_line(entry.place.line);
    size_t bytes = out.ByteSizeLong();
    for (const std::string& cell : entry.photos) {
      const std::string_view name = files != nullptr ? files->Find(cell) : cell;
      v1::SheetPhoto& photo = *out.add_photos();
      photo.set_file_name(name.empty() ? cell : std::string(name));
      photo.set_missing(name.empty());
      if (name.empty()) layout_.set_missing_photo_count(layout_.missing_photo_count() + 1);
      RETURN_IF_ERROR(CheckRoom(bytes += photo.ByteSizeLong()));
    }
    return CountItem(bytes);
  }

  absl::Status Add(const sheet::Failure& failure) {
    if (ReasonOf(failure.error) == "AMBIGUOUS_DATE") return failure.error;
    layout_.set_failure_count(layout_.failure_count() + 1);
    v1::SheetFailure& out = *reply_.add_failures();
    out.set_line(failure.place.line);
    out.set_file_name(failure.place.file);
    *out.mutable_problem() = SheetProblem(failure.error);
    return CountItem(out.ByteSizeLong());
  }

  absl::Status SendTo(RequestCall& call) {
    if (reply_bytes_ > 0) EndReply();
    for (const std::string& bytes : replies_) {
      if (!reply_.ParseFromString(bytes)) {
        return InvalidArgument("MALFORMED_REQUEST", "A file's name is not UTF-8. Rename it.");
      }
      RETURN_IF_ERROR(call.Send(reply_));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status CheckRoom(size_t bytes) const {
    if (all_bytes_ + bytes <= kMaxSheetReplyBytes) return absl::OkStatus();
    return sheet::TooLarge(kMaxSheetReplyBytes >> 20, "MiB of entries and failures");
  }

  absl::Status CountItem(size_t bytes) {
    RETURN_IF_ERROR(CheckRoom(bytes));
    all_bytes_ += bytes;
    reply_bytes_ += bytes;
    if (reply_.entries_size() + reply_.failures_size() == kItemsPerReply ||
        reply_bytes_ > kMaxPageBytes / 4) {
      EndReply();
    }
    return absl::OkStatus();
  }

  void EndReply() {
    replies_.push_back(std::exchange(reply_, {}).SerializeAsString());
    reply_bytes_ = 0;
  }

  v1::SheetLayout& layout_;
  v1::ReadSheetResponse reply_;
  std::vector<std::string> replies_;
  size_t reply_bytes_ = 0;
  size_t all_bytes_ = 0;
};

absl::Status ReadInput(const Call& call, const v1::ReadSheetRequest& request,
                       const sheet::Options& options, v1::SheetLayout& layout,
                       SheetReplies& replies) {
  const Texts& names = request.file_names();
  std::optional<sheet::FileList> files;
  const sheet::Receiver receive = {
      [&](sheet::Entry entry) {
        RETURN_IF_ERROR(call.CheckWanted());
        return replies.Add(std::move(entry), files ? &*files : nullptr);
      },
      [&](const sheet::Failure& failure) { return replies.Add(failure); }};
  if (!request.has_sheet()) return sheet::ReadFolder({names.begin(), names.end()}, receive);

  ASSIGN_OR_RETURN(const sheet::Sheet opened,
                   sheet::OpenSheet(request.sheet(), options, kSheetLimits));
  DescribeSheet(opened, layout);
  for (const sheet::RowFilter& filter : options.columns.filters) layout.add_filters(filter.name);
  if (layout.has_problem()) return absl::OkStatus();
  files.emplace(std::vector<std::string_view>(names.begin(), names.end()), request.sheet_name());
  absl::Status status = sheet::ReadRows(opened, options.date_order, receive);
  if (ReasonOf(status) != "AMBIGUOUS_DATE") return status;
  *layout.mutable_problem() = SheetProblem(status);
  layout.clear_entry_count();
  layout.clear_failure_count();
  layout.clear_missing_photo_count();
  return absl::OkStatus();
}

absl::Status SendSheet(RequestCall& call, const v1::ReadSheetRequest& request,
                       const sheet::Options& options) {
  v1::ReadSheetResponse first;
  v1::SheetLayout& layout = *first.mutable_layout();
  SheetReplies replies(layout);
  RETURN_IF_ERROR(ReadInput(call, request, options, layout, replies));
  if (!layout.has_problem() && layout.entry_count() + layout.failure_count() == 0) {
    return InvalidArgument("NOBODY_LISTED",
                           "This lists nobody. Give a spreadsheet with a row for each person, or "
                           "photos that are named by the people's ids.");
  }
  RETURN_IF_ERROR(call.Send(first));
  return layout.has_problem() || request.layout_only() ? absl::OkStatus() : replies.SendTo(call);
}

}  // namespace

absl::Status ReadSheet(RequestCall& call,
                       const std::shared_ptr<const v1::ReadSheetRequest>& request) {
  if (request->sheet().size() > kMaxSheetBytes) return sheet::TooLarge(kMaxSheetBytes >> 20, "MiB");
  RETURN_IF_ERROR(CheckTexts("file_names", request->file_names(), kMaxFileNames));
  RETURN_IF_ERROR(CheckLength("sheet_name", request->sheet_name(), 0, kMaxOptionBytes));
  ASSIGN_OR_RETURN(sheet::Options options, SheetOptionsFrom(request->options()));
  call.Then(Lane::kSheet, request->SpaceUsedLong(), [&call, request, options = std::move(options)] {
    call.End(SendSheet(call, *request, options));
    return absl::OkStatus();
  });
  return absl::OkStatus();
}

}  // namespace lintel::rpc
