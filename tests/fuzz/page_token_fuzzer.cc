#include "server/api/paging.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view token(reinterpret_cast<const char*>(data), size);
  const absl::StatusOr<lintel::Page> page = lintel::Page::Parse("people.4", 0, token);
  if (page.ok() && !token.empty()) {
    LINTEL_CHECK(page->last > 0 && page->TokenAfter(page->last) == token);
  }
  return 0;
}
