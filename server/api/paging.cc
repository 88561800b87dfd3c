#include "server/api/paging.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace lintel {

absl::StatusOr<Page> Page::Parse(std::string list, int size, std::string_view token) {
  if (size < 0) {
    return InvalidArgument("INVALID_FIELD", "page_size is negative. Give 1 to 1000, or 0 for 100.");
  }
  Page page{std::move(list), static_cast<size_t>(size == 0 ? 100 : std::min(size, 1000))};
  if (token.empty()) return page;
  const std::string_view digits = token.substr(token.rfind('.') + 1);
  std::from_chars(digits.data(), digits.data() + digits.size(), page.last);
  if (page.last <= 0 || token != page.TokenAfter(page.last)) {
    return InvalidArgument("INVALID_PAGE_TOKEN",
                           "This page_token is not from this list. Pass next_page_token back as it "
                           "came, or start again without one.");
  }
  return page;
}

std::string Page::TokenAfter(int64_t number) const { return fmt::format("{}.{}", list, number); }

}  // namespace lintel
