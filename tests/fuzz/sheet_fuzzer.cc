#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/error.h"
#include "core/sheet/file_list.h"
#include "core/sheet/sheet.h"
#include "core/sheet/text.h"
#include "core/sheet/xml.h"

// An input is a CSV or .xlsx file. It is also read as bare XML, since a workbook's checksums keep
// most changes from its parser.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace sheet = lintel::sheet;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const auto read = [left = bytes](std::span<char> buffer) mutable {
    const size_t copied = left.copy(buffer.data(), buffer.size());
    left.remove_prefix(copied);
    return copied;
  };
  const auto visit = [](const sheet::XmlElement& row) {
    LINTEL_CHECK(row.name == "row" && lintel::IsUtf8(row.Child("c").Child("v").text));
    return row.children.size() == 3 ? absl::CancelledError() : absl::OkStatus();
  };
  sheet::ReadXml(read, {{"sheetData/row", visit}}, absl::DataLossError("")).IgnoreError();

  const sheet::Options options{.columns = {.ignore_others = true}};
  const absl::StatusOr<sheet::Sheet> opened =
      sheet::OpenSheet(bytes, options, {.unpacked_bytes = 1 << 20, .cells = 10'000});
  if (!opened.ok() || !opened->problem.ok()) return 0;
  const sheet::FileList files({"photos/a.jpg", "b.jpg"}, "staff.csv");
  const auto check_entry = [&](const sheet::Entry& entry) {
    LINTEL_CHECK(!entry.stated.person_id().empty());
    // This fails for text that is not UTF-8.
    LINTEL_CHECK(lintel::v1::ImportEntry().ParseFromString(entry.stated.SerializeAsString()));
    for (const std::string& photo : entry.photos) files.Find(photo);
    return absl::OkStatus();
  };
  const auto check_failure = [](const sheet::Failure& failure) {
    LINTEL_CHECK(lintel::IsUtf8(std::string(failure.error.message())));
    return absl::OkStatus();
  };
  LINTEL_CHECK(sheet::ReadRows(*opened, options.date_order, {check_entry, check_failure}).ok());
  return 0;
}
