#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/site/person.h"

namespace lintel {

// For comparing names: without case or accents.
std::string FoldName(std::string_view text);

// A filter on people. A person must meet every condition that is set.
class PersonSearch {
 public:
  // Each word of `query` is part of the name or the id, or the whole of it is a card.
  explicit PersonSearch(std::string query);

  bool Finds(const Person& person, const ClockReading& clock) const;

  Labels labels;
  std::optional<PersonState> state;
  bool lacking_upgrade = false;

 private:
  std::string query_;
  std::vector<std::string> folded_words_;
};

}  // namespace lintel
