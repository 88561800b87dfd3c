#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/people/import_merge.h"
#include "core/site/event_details.h"
#include "core/site/state.h"

// The rules of an import, for one person at a time. docs/importing.md has them in words. Nothing
// here writes.
namespace lintel {

// The first three match the API's.
enum class ImportRow { kRead = 0, kFilteredOut = 1, kUnreadable = 2, kMissing = 3 };

struct ImportEntry {
  std::string id;
  ImportRow row = ImportRow::kRead;
  Statement stated;
  std::vector<std::optional<Key>> photos;  // Their hashes; nothing for one that cannot be read.
  std::set<std::string> failed_filters;
  // The file may have been cut off within this row.
  bool may_be_cut = false;
};

// The fields are those of ImportPeopleRequest in the API.
struct ImportRun {
  std::string gallery_id;
  std::string source = kDefaultSource;
  std::vector<ImportEntry> entries;
  bool sync = false;
  std::set<std::string> filters;
  bool force = false;
  bool confirm = false;
  bool dry_run = false;
};

// Matches the API's.
enum class ImportEffect {
  kNone = 0,
  kAdded = 1,
  kUpdated = 2,
  kReadmitted = 3,
  kExpired = 4,
  kSkippedAsLeft = 5,
  kSkippedAsErased = 6,
  kStillExpired = 7,
};

struct ImportOutcome {
  std::string id;
  ImportEffect effect = ImportEffect::kNone;
  FieldChanges changes;
  std::vector<int> photos_wanted;
  absl::Status problem;
};

struct PersonPlan {
  ImportOutcome outcome;
  // The person to store, or unset if nothing changes. A new person has only an id, details and a
  // source.
  std::optional<Person> after;
  // For a dry run: the outcome once the wanted photos have been enrolled, if that could differ.
  std::optional<ImportOutcome> eventual_outcome;
};

class ImportPlanner {
 public:
  // Finds what needs the whole list: missing people, shared photos and cards, and ids that have
  // lost their zeros. `run` must outlive the planner.
  ImportPlanner(const ImportRun& run, const Gallery& gallery);

  // Whether the person belongs to the run's source, so that --sync expires them if they are not
  // listed.
  bool Owns(const Gallery& gallery, const Person& person) const;
  // With --sync, an entry for each of the source's people whom the list lacks.
  const std::vector<ImportEntry>& missing() const { return missing_; }

  // Takes the state as a parameter, so that a write can plan again against a newer one.
  PersonPlan Plan(const State& state, const Gallery& gallery, const ImportEntry& entry,
                  Time now) const;

 private:
  PersonPlan PlanNewcomer(const State& state, const Gallery& gallery, const ImportEntry& entry,
                          Time now) const;
  PersonPlan PlanMember(const Gallery& gallery, const ImportEntry& entry, const Person& person,
                        Time now) const;
  PersonPlan PlanLeaver(const ImportEntry& entry, const Person& person, Time now) const;

  // The person with the entry applied.
  Person Merged(Person person, const Statement& stated, MergeMode mode) const;
  // Fails, with the reason, if the entry may only take access away. `merged` is the person with the
  // whole entry applied.
  absl::Status CheckMayGrant(const ImportEntry& entry, const Person& person, const Person& merged,
                             Time now) const;
  // The entry's statement, less the cards that are somebody else's.
  Statement WithFreeCards(const Gallery& gallery, const ImportEntry& entry, const Person& person,
                          absl::Status& problem) const;
  // Adds to outcome.photos_wanted the photos that an upgrade needs again, and with `new_ones` the
  // photos that the person lacks.
  void WantPhotos(const Gallery& gallery, const ImportEntry& entry, const Person& person,
                  bool new_ones, ImportOutcome& outcome) const;

  const ImportRun& run_;
  std::vector<ImportEntry> missing_;
  // How many entries list each photo and each card.
  std::map<Key, int> photo_claims_;
  std::map<std::string, int> card_claims_;
  // For a new id such as "7": the unlisted member "007".
  std::map<std::string, std::string> padded_ids_;
};

}  // namespace lintel
