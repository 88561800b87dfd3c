#include "core/people/import_merge.h"

#include <algorithm>
#include <set>

namespace lintel {
namespace {

using Bound = std::optional<Time>;

bool EndsSooner(Bound a, Bound b) { return a.value_or(Time::max()) < b.value_or(Time::max()); }
bool StartsLater(Bound a, Bound b) { return a > b; }

// One of a person's two dates.
struct BoundField {
  std::optional<Bound> Statement::* in_statement;
  Bound PersonDetails::* in_details;
  bool (*narrower)(Bound, Bound);
};

// No source can widen a date past what another has said.
Bound WithinOtherSources(Bound wanted, const BoundField& field, const SourceEntry& own,
                         const Person& person) {
  for (const SourceEntry& other : person.sources) {
    const std::optional<Bound>& limit = other.said.*field.in_statement;
    if (&other != &own && other.listing == Listing::kListed && limit &&
        field.narrower(*limit, wanted)) {
      wanted = *limit;
    }
  }
  return wanted;
}

void MergeBound(const Statement& statement, const BoundField& field, MergeMode mode,
                SourceEntry& entry, Person& person) {
  const std::optional<Bound>& stated = statement.*field.in_statement;
  std::optional<Bound>& said = entry.said.*field.in_statement;
  Bound& held = person.details.*field.in_details;
  if (!stated || stated == said) return;
  // The person's date widens only if the source has widened its own, or gives its first date. So
  // neither a cell that was always empty nor a newly entered last day readmits somebody whom an
  // operator has expired.
  const bool may_widen = said ? !field.narrower(*stated, *said) : stated->has_value();
  if (!field.narrower(held, *stated)) {
    held = *stated;
  } else if (may_widen) {
    if (mode == MergeMode::kOnlyNarrowing) return;
    const Bound allowed = WithinOtherSources(*stated, field, entry, person);
    if (field.narrower(held, allowed)) held = allowed;
  }
  said = stated;
}

bool SomeSourceGave(const Person& person, const std::string& key) {
  return std::ranges::any_of(person.sources, [&](const SourceEntry& entry) {
    const auto label = entry.said.labels.find(key);
    return label != entry.said.labels.end() && label->second;
  });
}

void MergeLabels(const Statement& stated, MergeMode mode, Statement& said, Person& person) {
  Labels& held = person.details.labels;
  std::map<std::string, std::optional<std::string>> wanted = stated.labels;
  if (stated.all_labels) {
    for (const auto& [key, value] : said.labels) wanted.try_emplace(key);
    for (const auto& [key, value] : held) {
      if (!said.all_labels && !SomeSourceGave(person, key)) wanted.try_emplace(key);
    }
  }
  for (auto& [key, value] : wanted) {
    const auto last = said.labels.find(key);
    if (last != said.labels.end() ? last->second == value : said.all_labels && !value) continue;
    if (mode == MergeMode::kOnlyNarrowing && value != LabelValue(held, key)) value.reset();
    SetLabel(held, key, value);
    said.labels[key] = value;
  }
  if (!stated.all_labels) return;
  said.all_labels = true;
  std::erase_if(said.labels, [](const auto& label) { return !label.second; });
}

void MergeCards(const Cards& stated, MergeMode mode, std::optional<Cards>& said, Cards& held) {
  const Cards last = said.value_or(held);
  said = last;
  std::set<std::string> cards(last.begin(), last.end());
  cards.insert(stated.begin(), stated.end());
  for (const std::string& card : cards) {
    const bool wanted = std::ranges::binary_search(stated, card);
    if (wanted == std::ranges::binary_search(last, card)) continue;
    if (wanted && mode == MergeMode::kOnlyNarrowing) continue;
    SetCard(held, card, wanted);
    SetCard(*said, card, wanted);
  }
}

}  // namespace

void MergeStatement(const Statement& stated, MergeMode mode, SourceEntry& entry, Person& person) {
  Statement& said = entry.said;
  PersonDetails& details = person.details;
  if (stated.display_name && stated.display_name != said.display_name &&
      mode == MergeMode::kEverything) {
    said.display_name = details.display_name = *stated.display_name;
  }
  MergeLabels(stated, mode, said, person);
  MergeBound(stated, {&Statement::valid_from, &PersonDetails::valid_from, StartsLater}, mode, entry,
             person);
  MergeBound(stated, {&Statement::valid_until, &PersonDetails::valid_until, EndsSooner}, mode,
             entry, person);
  if (stated.cards) MergeCards(*stated.cards, mode, said.cards, details.cards);
}

}  // namespace lintel
