#include "core/people/search.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <utility>

#include "core/people/upgrade.h"

namespace lintel {

std::string FoldName(std::string_view text) {
  // A search folds every name, and this is many times quicker than ICU.
  if (std::ranges::all_of(text, absl::ascii_isascii)) {
    return absl::AsciiStrToLower({text.data(), text.size()});
  }
  UErrorCode error = U_ZERO_ERROR;
  icu::UnicodeString folded = icu::Normalizer2::getNFKDInstance(error)->normalize(
      icu::UnicodeString::fromUTF8(text), error);
  folded.foldCase();
  for (int32_t i = folded.length(); i-- > 0;) {
    if (u_charType(folded[i]) == U_NON_SPACING_MARK) folded.remove(i, 1);
  }
  std::string result;
  folded.toUTF8String(result);
  return result;
}

PersonSearch::PersonSearch(std::string query)
    : query_(std::move(query)),
      folded_words_(absl::StrSplit(FoldName(query_), ' ', absl::SkipEmpty())) {}

bool PersonSearch::Finds(const Person& person, const ClockReading& clock) const {
  if (!std::ranges::includes(person.details.labels, labels) ||
      (state && person.StateAt(clock) != *state) ||
      (lacking_upgrade && !LacksUpgrade(person, clock.now()))) {
    return false;
  }
  if (folded_words_.empty() || std::ranges::count(person.details.cards, query_) > 0) return true;
  const std::string text = FoldName(person.details.display_name + " " + person.id);
  return std::ranges::all_of(
      folded_words_, [&](const std::string& word) { return absl::StrContains(text, word); });
}

}  // namespace lintel
