#include "core/people/import_plan.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "core/people/person_store.h"
#include "core/people/search.h"
#include "core/site/validation.h"

namespace lintel {
namespace {

constexpr size_t kMaxSourcesPerPerson = 16;
constexpr size_t kMaxStatedLabels = 256;
constexpr size_t kLongestPaddedId = 12;

absl::Status CheckEntry(const ImportEntry& entry) {
  RETURN_IF_ERROR(CheckPersonId(entry.id));
  RETURN_IF_ERROR(
      CheckRange("The number of label keys", std::ssize(entry.stated.labels), 0, kMaxStatedLabels));
  for (const auto& [key, value] : entry.stated.labels) {
    RETURN_IF_ERROR(CheckLength("A key of labels", key, 1, 64));
  }
  return CheckDetails(entry.stated.AppliedTo({}));
}

// Also tries the id with leading zeros, which a spreadsheet may have dropped.
bool WasErasedUnderAnyPadding(const State& state, const Gallery& gallery, std::string id) {
  if (gallery.erasures.size() == 0) return false;
  const bool numeric = id[0] != '0' && std::ranges::all_of(id, absl::ascii_isdigit);
  while (!state.WasErased(gallery, id)) {
    if (!numeric || id.size() >= kLongestPaddedId) return false;
    id.insert(id.begin(), '0');
  }
  return true;
}

bool WasRemoved(const Person& person, const Key& photo) {
  return std::ranges::count(person.removed_photos, photo) > 0;
}

bool HasKnownPhoto(const ImportEntry& entry, const Person& person) {
  return std::ranges::any_of(entry.photos, [&](const std::optional<Key>& photo) {
    return photo && (person.FindPhoto(*photo) != nullptr || WasRemoved(person, *photo));
  });
}

PersonPlan PlanOf(const Person& before, Person after, ImportOutcome outcome, Time now) {
  outcome.changes = ChangesBetween(before, after);
  if (before.HasExpired(now) != after.HasExpired(now)) {
    outcome.effect = after.HasExpired(now) ? ImportEffect::kExpired : ImportEffect::kReadmitted;
  } else if (!outcome.changes.empty()) {
    outcome.effect = ImportEffect::kUpdated;
  }
  if (after == before) return {std::move(outcome)};
  return {std::move(outcome), std::move(after)};
}

}  // namespace

ImportPlanner::ImportPlanner(const ImportRun& run, const Gallery& gallery) : run_(run) {
  std::set<std::string_view> listed;
  for (const ImportEntry& entry : run.entries) {
    listed.insert(entry.id);
    if (entry.row != ImportRow::kRead) continue;
    for (const auto& photo : std::set(entry.photos.begin(), entry.photos.end())) {
      if (photo) ++photo_claims_[*photo];
    }
    for (const std::string& card : entry.stated.cards.value_or(Cards())) ++card_claims_[card];
  }
  gallery.people.ForEach([&](const auto& person) {
    const std::string& id = person->id;
    if (listed.contains(id)) return;
    // Opening a CSV in a spreadsheet and saving it turns 007 into 7.
    const std::string bare = id.substr(std::min(id.find_first_not_of('0'), id.size()));
    if (listed.contains(bare) && gallery.PersonWithId(bare) == nullptr) {
      padded_ids_[bare] = id;
    } else if (run.sync && Owns(gallery, *person)) {
      missing_.push_back({id, ImportRow::kMissing});
    }
  });
}

bool ImportPlanner::Owns(const Gallery& gallery, const Person& person) const {
  const GalleryRecord& record = gallery.record;
  const bool inherited = run_.source == kDefaultSource && person.sources.empty() &&
                         person.number <= record.last_format1_number &&
                         !record.format1_people_synced;
  return inherited || person.FindSource(run_.source) != nullptr;
}

PersonPlan ImportPlanner::Plan(const State& state, const Gallery& gallery, const ImportEntry& entry,
                               Time now) const {
  const auto refused = [&](absl::Status problem) {
    return PersonPlan{{.id = entry.id, .problem = std::move(problem)}};
  };
  if (entry.row == ImportRow::kUnreadable) return {{entry.id}};
  if (absl::Status fault = CheckEntry(entry); !fault.ok()) return refused(std::move(fault));
  if (const auto padded = padded_ids_.find(entry.id); padded != padded_ids_.end()) {
    return refused(InvalidArgument(
        "ID_LOST_ZEROS",
        fmt::format("{} looks like the enrolled {} without its zeros. Format the id "
                    "column as text, and export it again.",
                    entry.id, padded->second)));
  }
  const Person* person = gallery.PersonWithId(entry.id);
  if (entry.row == ImportRow::kMissing && (person == nullptr || !Owns(gallery, *person))) {
    return {{entry.id}};
  }
  if (person == nullptr) return PlanNewcomer(state, gallery, entry, now);
  if (person->added_by_confined_token && !run_.confirm) {
    return refused(FailedPrecondition(
        "CONFIRMATION_NEEDED",
        fmt::format(
            "{} was added by a confined token, such as reception's. If the row is about the "
            "same person, confirm the run; otherwise give them another id.",
            entry.id)));
  }
  PersonPlan plan = entry.row == ImportRow::kRead ? PlanMember(gallery, entry, *person, now)
                                                  : PlanLeaver(entry, *person, now);
  if (!plan.after) return plan;
  absl::Status fault = CheckDetails(plan.after->details);
  fault.Update(CheckRange("The number of a person's sources", std::ssize(plan.after->sources), 0,
                          kMaxSourcesPerPerson));
  return fault.ok() ? std::move(plan) : refused(std::move(fault));
}

PersonPlan ImportPlanner::PlanNewcomer(const State& state, const Gallery& gallery,
                                       const ImportEntry& entry, Time now) const {
  ImportOutcome outcome{entry.id, ImportEffect::kAdded};
  Person person{.id = entry.id};
  MergeStatement(WithFreeCards(gallery, entry, person, outcome.problem), MergeMode::kEverything,
                 person.EntryOf(run_.source), person);
  if (entry.row == ImportRow::kFilteredOut || person.HasExpired(now)) {
    return {{entry.id, ImportEffect::kSkippedAsLeft}};
  }
  if (WasErasedUnderAnyPadding(state, gallery, entry.id)) {
    return {{entry.id, ImportEffect::kSkippedAsErased}};
  }
  outcome.changes = ChangesBetween({}, person);
  WantPhotos(gallery, entry, person, /*new_ones=*/true, outcome);
  return {std::move(outcome), std::move(person)};
}

Person ImportPlanner::Merged(Person person, const Statement& stated, MergeMode mode) const {
  // A visitor has become staff. If they kept reception's labels, reception could still change them.
  if (std::exchange(person.added_by_confined_token, false)) {
    person.details.labels.clear();
    if (stated.valid_until && mode == MergeMode::kEverything) {
      person.details.valid_until = *stated.valid_until;
    }
  }
  SourceEntry& source = person.EntryOf(run_.source);
  MergeStatement(stated, mode, source, person);
  // Only a run with the --sync or the filters that expired a person can tell that they are back. So
  // importing a folder of everybody's photos readmits no leaver.
  const bool may_readmit = (source.listing != Listing::kAbsent || run_.sync) &&
                           std::ranges::includes(run_.filters, source.failed_filters);
  if (!source.expired_at || (may_readmit && mode == MergeMode::kEverything)) {
    source = {source.source, source.said};
  }
  return person;
}

PersonPlan ImportPlanner::PlanMember(const Gallery& gallery, const ImportEntry& entry,
                                     const Person& person, Time now) const {
  ImportOutcome outcome{entry.id};
  const Statement stated = WithFreeCards(gallery, entry, person, outcome.problem);
  const Person merged = Merged(person, stated, MergeMode::kEverything);
  if (merged.FindSource(run_.source)->expired_at) outcome.effect = ImportEffect::kStillExpired;
  const absl::Status doubt = CheckMayGrant(entry, person, merged, now);
  const bool takes_photos =
      !merged.HasExpired(now) && (doubt.ok() || ReasonOf(doubt) == "PHOTO_PENDING");
  WantPhotos(gallery, entry, person, takes_photos, outcome);
  PersonPlan whole = PlanOf(person, merged, outcome, now);
  if (doubt.ok()) return whole;

  const Person narrowed = Merged(person, stated, MergeMode::kOnlyNarrowing);
  if (!ChangesBetween(narrowed, merged).empty()) outcome.problem.Update(doubt);
  PersonPlan plan = PlanOf(person, narrowed, std::move(outcome), now);
  if (!whole.outcome.photos_wanted.empty()) plan.eventual_outcome = std::move(whole.outcome);
  return plan;
}

PersonPlan ImportPlanner::PlanLeaver(const ImportEntry& entry, const Person& person,
                                     Time now) const {
  Person after = person;
  SourceEntry& source = after.EntryOf(run_.source);
  const Listing listing =
      entry.row == ImportRow::kMissing ? Listing::kAbsent : Listing::kFilteredOut;
  if (listing == Listing::kFilteredOut) {
    for (const std::string& filter : run_.filters) {
      source.failed_filters.erase(filter);
      if (entry.failed_filters.empty() || entry.failed_filters.contains(filter)) {
        source.failed_filters.insert(filter);
      }
    }
  }
  // Only when the listing changes, so that the next run does not undo an operator's readmission.
  if (source.listing != listing) {
    source.listing = listing;
    source.expired_at = source.expired_at.value_or(now);
  }
  return PlanOf(person, std::move(after), {entry.id}, now);
}

absl::Status ImportPlanner::CheckMayGrant(const ImportEntry& entry, const Person& person,
                                          const Person& merged, Time now) const {
  const std::string& name = person.details.display_name;
  const std::string& new_name = merged.details.display_name;
  const bool may_be_another_face = !person.photos.empty() && !HasKnownPhoto(entry, person);
  const bool renamed = !name.empty() && !new_name.empty() && FoldName(name) != FoldName(new_name);
  // Enroll refuses only a face that is plainly somebody else's, so a new name with an unknown photo
  // is refused here. A new name without a photo is accepted, as after a marriage, unless it comes
  // with more access or the person has expired.
  if (may_be_another_face && renamed &&
      (!entry.photos.empty() || person.HasExpired(now) || GainsAccess(person, merged))) {
    return FailedPrecondition(
        "ID_REUSED",
        fmt::format("{} was \"{}\", and now has another name and none of their photos. Give "
                    "a newcomer a new id; for the same person, change their name by hand.",
                    entry.id, name));
  }
  if (entry.may_be_cut && !run_.confirm && person.HasExpired(now) && !merged.HasExpired(now)) {
    return FailedPrecondition(
        "CONFIRMATION_NEEDED",
        fmt::format("The file stops in the row of {}, which would readmit them. If it was not cut "
                    "off, end that line or confirm the run.",
                    entry.id));
  }
  // The source has never given an end date, so an operator may have set this expiry to bar the
  // person.
  const SourceEntry* source = person.FindSource(run_.source);
  const bool first_date =
      entry.stated.valid_until && (source == nullptr || !source->said.valid_until);
  if (first_date && !run_.confirm && now >= person.details.valid_until.value_or(Time::max()) &&
      !merged.HasExpired(now)) {
    return FailedPrecondition(
        "CONFIRMATION_NEEDED",
        fmt::format(
            "{} has expired, though not by this source's word. To readmit them, confirm the "
            "run or change their valid_until by hand.",
            entry.id));
  }
  if (!may_be_another_face || entry.photos.empty()) return absl::OkStatus();
  // The id may have passed to a newcomer, whose rights must not go to the face that is enrolled.
  return FailedPrecondition(
      "PHOTO_PENDING",
      fmt::format("{} gains nothing until one of the row's photos has been accepted as theirs.",
                  entry.id));
}

Statement ImportPlanner::WithFreeCards(const Gallery& gallery, const ImportEntry& entry,
                                       const Person& person, absl::Status& problem) const {
  Statement stated = entry.stated;
  if (!stated.cards) return stated;
  const SourceEntry* source = person.FindSource(run_.source);
  const Cards said = source != nullptr ? source->said.cards.value_or(Cards()) : Cards();
  std::erase_if(*stated.cards, [&](const std::string& card) {
    // The source has listed this card before. If an operator has since given it to somebody else,
    // that stands.
    if (std::ranges::binary_search(said, card)) return false;
    absl::Status taken = CheckCardIsFree(nullptr, gallery, person, card);
    const auto claims = card_claims_.find(card);
    if (claims != card_claims_.end() && claims->second > 1 &&
        gallery.card_holders.Find(card) == nullptr) {
      taken = AlreadyExists("CARD_IN_USE",
                            fmt::format("Another row has the card \"{}\" too. Correct one.", card));
    }
    problem.Update(taken);
    return !taken.ok();
  });
  return stated;
}

void ImportPlanner::WantPhotos(const Gallery& gallery, const ImportEntry& entry,
                               const Person& person, bool new_ones, ImportOutcome& outcome) const {
  std::set<Key> seen;
  for (int index = 0; index < std::ssize(entry.photos); ++index) {
    const std::optional<Key>& hash = entry.photos[index];
    if (!hash || !seen.insert(*hash).second || WasRemoved(person, *hash)) continue;
    if (const Photo* held = person.FindPhoto(*hash)) {
      if (gallery.record.upgrade && !held->upgraded) outcome.photos_wanted.push_back(index);
    } else if (!new_ones) {
      continue;
    } else if (photo_claims_.at(*hash) == 1) {
      outcome.photos_wanted.push_back(index);
    } else {
      // Otherwise the face would go to whoever is uploaded first.
      outcome.problem.Update(InvalidArgument(
          "SHARED_PHOTO", "Another id has this photo too. Give each person their own."));
    }
  }
}

}  // namespace lintel
