#include "client/text/printable.h"

#include <fmt/format.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <cstdint>

namespace lintel {

std::string Printable(std::string_view text) {
  const auto* utf8 = reinterpret_cast<const uint8_t*>(text.data());
  std::string result;
  for (size_t next = 0; next < text.size();) {
    const size_t start = next;
    UChar32 character = 0;
    U8_NEXT(utf8, next, text.size(), character);  // NOLINT: ICU's macro.
    const std::string_view bytes = text.substr(start, next - start);
    if (character < 0) {
      for (const char byte : bytes) result += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
    } else if ((U_GET_GC_MASK(character) & (U_GC_CC_MASK | U_GC_ZL_MASK | U_GC_ZP_MASK)) != 0 ||
               u_hasBinaryProperty(character, UCHAR_BIDI_CONTROL) != 0) {
      result += fmt::format("\\u{:04x}", character);
    } else {
      result += bytes;
    }
  }
  return result;
}

}  // namespace lintel
