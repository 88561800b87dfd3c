#include "client/door/locks/card_format.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

#include "client/door/locks/settings.h"
#include "core/base/error.h"

namespace lintel::door {
namespace {

uint64_t LargestOfBits(int bits) { return bits == 0 ? 0 : ~uint64_t{0} >> (64 - bits); }

// Parses `text` as a decimal number that fits in `bits` bits.
std::optional<uint64_t> DecimalOfBits(std::string_view text, int bits) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value > LargestOfBits(bits)) return std::nullopt;
  return value;
}

// Takes a field such as "N16" from the front of `layout`, and returns its width, or 0.
int TakeField(std::string_view& layout, char letter) {
  if (!layout.starts_with(letter)) return 0;
  uint8_t width = 0;
  const auto [end, error] = std::from_chars(layout.begin() + 1, layout.end(), width);
  if (error == std::errc()) layout.remove_prefix(end - layout.begin());
  return width;
}

void AppendBits(CardBits& bits, uint64_t value, int width) {
  for (int bit = width - 1; bit >= 0; --bit) bits.push_back(((value >> bit) & 1) != 0);
}

// Even parity over the first half comes first, and odd parity over the second half comes last. With
// an odd count, as in the 37-bit format, the middle bit is in both halves.
void AddParity(CardBits& bits) {
  const auto half = (std::ssize(bits) + 1) / 2;
  const bool even = std::count(bits.begin(), bits.begin() + half, true) % 2 == 1;
  const bool odd = std::count(bits.end() - half, bits.end(), true) % 2 == 0;
  bits.insert(bits.begin(), even);
  bits.push_back(odd);
}

}  // namespace

absl::StatusOr<CardFormat> CardFormat::Read(const Settings& settings) {
  const std::string name = absl::AsciiStrToUpper(setting::Text(settings, "osdp-card-format", "26"));
  std::string_view layout = name;
  if (name == "26") layout = "PF8N16P";
  if (name == "34") layout = "PF16N16P";
  if (name == "37") layout = "PF16N19P";

  CardFormat format;
  format.parity_ = layout.size() > 2 && layout.starts_with('P') && layout.ends_with('P');
  if (format.parity_) layout = layout.substr(1, layout.size() - 2);
  format.facility_bits_ = TakeField(layout, 'F');
  format.number_bits_ = TakeField(layout, 'N');
  if (!layout.empty() || format.facility_bits_ > 32 || format.number_bits_ < 1 ||
      format.number_bits_ > 64) {
    return setting::Wrong("osdp-card-format",
                          "must be 26, 34, 37, or a layout such as PF8N16P or N32, with at most 32 "
                          "bits of facility and 64 of number.");
  }
  ASSIGN_OR_RETURN(
      format.default_facility_,
      setting::Integer(settings, "osdp-facility", 0, 0, LargestOfBits(format.facility_bits_)));
  format.prefix_ = setting::Text(settings, "osdp-card-prefix");
  return format;
}

absl::StatusOr<CardBits> CardFormat::Encode(const std::vector<std::string>& cards) const {
  if (cards.empty()) {
    return absl::FailedPreconditionError(
        "The panel needs a card number, and the server gave none. Give the person a card, and run "
        "`lintel door set NAME --reveal-cards yes`.");
  }
  for (std::string_view card : cards) {
    if (!card.starts_with(prefix_)) continue;
    card.remove_prefix(prefix_.size());
    std::optional<uint64_t> facility = default_facility_;
    if (const size_t colon = card.find(':'); colon != std::string_view::npos) {
      facility = DecimalOfBits(card.substr(0, colon), facility_bits_);
      card.remove_prefix(colon + 1);
    }
    const std::optional<uint64_t> number = DecimalOfBits(card, number_bits_);
    if (!facility || !number) continue;
    CardBits bits;
    AppendBits(bits, *facility, facility_bits_);
    AppendBits(bits, *number, number_bits_);
    if (parity_) AddParity(bits);
    return bits;
  }
  return absl::FailedPreconditionError(
      absl::StrCat("None of the person's cards fits the panel, which takes ", prefix_, "NUMBER or ",
                   prefix_, "FACILITY:NUMBER, with a facility up to ",
                   LargestOfBits(facility_bits_), " and a number up to ",
                   LargestOfBits(number_bits_), ". Correct the card, or osdp-card-format."));
}

}  // namespace lintel::door
