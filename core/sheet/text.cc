#include "core/sheet/text.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cstdint>

#include "core/base/error.h"

namespace lintel {
namespace {

bool IsBlank(char16_t unit) {
  return u_isUWhiteSpace(unit) != 0 || u_charType(unit) == U_FORMAT_CHAR;
}

// Most cells are plain ASCII, and need no call to ICU.
bool IsPlainAscii(std::string_view text) {
  return !text.starts_with(' ') && !text.ends_with(' ') &&
         std::ranges::all_of(text, absl::ascii_isprint);
}

// Normalisation takes quadratic time in the number of combining marks on a letter. No language has
// over 30 (UAX #15, "Stream-Safe Text Format"), so further ones are dropped.
icu::UnicodeString WithFewMarks(std::string_view text, const icu::Normalizer2& form) {
  constexpr int kMostMarks = 30;
  const icu::UnicodeString all = icu::UnicodeString::fromUTF8(text);
  icu::UnicodeString kept;
  int marks = 0;
  for (int32_t i = 0; i < all.length(); i = all.moveIndex32(i, 1)) {
    const UChar32 character = all.char32At(i);
    marks = form.hasBoundaryBefore(character) != 0 ? 0 : marks + 1;
    if (marks <= kMostMarks) kept.append(character);
  }
  return kept;
}

std::string Normalized(std::string_view text, const icu::Normalizer2* (*form)(UErrorCode&)) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::Normalizer2& normalizer = *form(error);
  const icu::UnicodeString normal = normalizer.normalize(WithFewMarks(text, normalizer), error);
  int32_t begin = 0;
  int32_t end = normal.length();
  while (begin < end && IsBlank(normal[begin])) ++begin;
  while (begin < end && IsBlank(normal[end - 1])) --end;
  std::string result;
  normal.tempSubStringBetween(begin, end).toUTF8String(result);
  return result;
}

}  // namespace

int32_t NextCharacter(std::string_view text, size_t& position) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  UChar32 character = 0;
  U8_NEXT(bytes, position, text.size(), character);  // NOLINT: ICU's macro.
  return character;
}

bool IsUtf8(std::string_view text) {
  for (size_t next = 0; next < text.size();) {
    if (NextCharacter(text, next) < 0) return false;
  }
  return true;
}

std::string Cut(std::string_view text, size_t max_bytes) {
  size_t end = std::min(text.size(), max_bytes);
  while (end > 0 && end < text.size() && U8_IS_TRAIL(text[end])) --end;
  return std::string(text.substr(0, end));
}

absl::StatusOr<std::string> DecodeText(std::string_view bytes, const std::string& encoding) {
  UErrorCode error = U_ZERO_ERROR;
  int32_t mark = 0;
  const char* marked = ucnv_detectUnicodeSignature(bytes.data(), bytes.size(), &mark, &error);
  const std::string name = marked != nullptr ? marked : encoding;
  const icu::UnicodeString decoded(bytes.data() + mark, bytes.size() - mark, name.c_str());
  if (decoded.isBogus() != 0) {
    return InvalidArgument("BAD_ENCODING",
                           fmt::format("\"{}\" is not an encoding such as windows-1252.", name));
  }
  std::string text;
  decoded.toUTF8String(text);
  // ICU puts U+FFFD for what it cannot decode.
  if (const size_t bad = std::min(text.find("\uFFFD"), text.find('\0')); bad != std::string::npos) {
    return InvalidArgument("BAD_ENCODING",
                           fmt::format("Line {} is not {} text. Save the file as \"CSV UTF-8\", or "
                                       "name its encoding, such as windows-1252.",
                                       1 + std::count(text.data(), text.data() + bad, '\n'), name));
  }
  return text;
}

std::string Tidy(std::string_view text) {
  if (IsPlainAscii(text)) return std::string(text);
  return Normalized(text, icu::Normalizer2::getNFCInstance);
}

std::string Fold(std::string_view text) {
  if (IsPlainAscii(text)) return absl::AsciiStrToLower({text.data(), text.size()});
  return Normalized(text, icu::Normalizer2::getNFKCCasefoldInstance);
}

std::string ToAscii(std::string_view text) {
  const std::string decomposed = Normalized(text, icu::Normalizer2::getNFKDInstance);
  std::string result;
  for (size_t next = 0; next < decomposed.size();) {
    const UChar32 character = NextCharacter(decomposed, next);
    if (u_charType(character) == U_NON_SPACING_MARK) continue;
    result += character < 0x80 ? static_cast<char>(character) : '?';
  }
  return result;
}

}  // namespace lintel
