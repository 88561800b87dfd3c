#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace lintel {

// Moves `position` past one character. Negative for bytes that are not UTF-8.
int32_t NextCharacter(std::string_view text, size_t& position);

bool IsUtf8(std::string_view text);

// The first whole characters that fit into `max_bytes`.
std::string Cut(std::string_view text, size_t max_bytes);

// A file's bytes as UTF-8. A byte-order mark overrides `encoding`.
absl::StatusOr<std::string> DecodeText(std::string_view bytes, const std::string& encoding);

// Text as somebody meant to type it: accents composed (NFC), and no blanks of any kind at its ends.
std::string Tidy(std::string_view text);

// For comparing: also without case, and with wide digits and fancy spaces made plain.
std::string Fold(std::string_view text);

// Drops accents, and puts "?" for each other character that ASCII lacks.
std::string ToAscii(std::string_view text);

}  // namespace lintel
