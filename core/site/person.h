#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/base/time.h"
#include "core/base/types.h"
#include "core/site/guarded_clock.h"
#include "core/store/crypto.h"

namespace lintel {

// Sorted by key.
using Labels = std::vector<std::pair<std::string, std::string>>;
// Sorted, each once.
using Cards = std::vector<std::string>;

std::optional<std::string> LabelValue(const Labels& labels, const std::string& key);
// With no value, removes the label.
void SetLabel(Labels& labels, const std::string& key, const std::optional<std::string>& value);
// Adds the card if `held`, and otherwise removes it.
void SetCard(Cards& cards, const std::string& card, bool held);

struct PersonDetails {
  std::string display_name;
  Labels labels;
  std::optional<Time> valid_from;
  std::optional<Time> valid_until;
  Cards cards;

  bool operator==(const PersonDetails&) const = default;
};

// A partial set of a person's details, from an import's row or an operator's update. A field that
// is unset is left alone.
struct Statement {
  std::optional<std::string> display_name;
  // A key with no value is a label that the person does not have.
  std::map<std::string, std::optional<std::string>> labels;
  bool all_labels = false;  // The person has no labels other than these.
  std::optional<std::optional<Time>> valid_from;
  std::optional<std::optional<Time>> valid_until;
  std::optional<Cards> cards;

  PersonDetails AppliedTo(PersonDetails details) const;
  bool operator==(const Statement&) const = default;
};

// Stored: never renumber.
enum class Listing { kListed = 0, kAbsent = 1, kFilteredOut = 2 };

inline constexpr const char* kDefaultSource = "default";

// What one import source last said of a person, so that its next run applies only what it changes.
struct SourceEntry {
  std::string source;
  Statement said;
  Listing listing = Listing::kListed;
  // When the person expired because the source dropped them. Kept apart from valid_until, so that
  // their own dates apply again if they are listed again.
  std::optional<Time> expired_at;
  // The filters that the person's row has failed, and not passed since.
  std::set<std::string> failed_filters;

  bool operator==(const SourceEntry&) const = default;
};

struct Suspension {
  std::string reason;
  Time time;

  bool operator==(const Suspension&) const = default;
};

struct Photo {
  Key sha256;
  Time enroll_time;
  // Whether the photo has a template of the gallery's recipe, and of its upgrade's recipe. These
  // are derived on loading, and not stored.
  bool serves = false;
  bool upgraded = false;

  bool operator==(const Photo&) const = default;
};

// Matches the API's.
enum class PersonState {
  kSuspended = 1,
  kExpired = 2,
  kNotYetValid = 3,
  kNoPhoto = 4,
  kActive = 5
};

// A person without their templates, which only the store and the model hold.
struct Person {
  RecordNumber number = 0;  // The record's; not encoded.
  int64_t revision = 0;     // Of the last write to them; not encoded.
  std::string id;
  PersonDetails details;
  Time create_time;
  std::vector<Photo> photos;
  std::optional<Suspension> suspension;
  Time expiry_set_time;             // When Expiry() last changed.
  std::vector<Key> removed_photos;  // Their hashes, so that no import brings them back.
  std::vector<SourceEntry> sources;
  Key history_key{};  // Seals the details of their audit events, and is erased with them.
  bool added_by_confined_token = false;

  // The earliest of valid_until and the times at which sources expired them.
  std::optional<Time> Expiry() const;
  bool HasExpired(Time now) const;
  PersonState StateAt(const ClockReading& clock) const;
  // Null if that source has never listed them.
  const SourceEntry* FindSource(const std::string& source) const;
  // Adds an entry for the source if there is none.
  SourceEntry& EntryOf(const std::string& source);
  const Photo* FindPhoto(const Key& sha256) const;

  bool operator==(const Person&) const = default;
};

// Whether a face or a card could pass somewhere, or at some time, where it could not before.
bool GainsAccess(const Person& before, const Person& after);

}  // namespace lintel
