#include "core/people/person_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/access/confinement.h"
#include "core/site/codec.h"
#include "core/site/validation.h"

namespace lintel {
namespace {

std::optional<std::string> TextOf(const std::optional<Time>& time) {
  return time ? std::optional(FormatTime(*time)) : std::nullopt;
}

std::optional<std::string> NameOf(const Person& person) {
  const std::string& name = person.details.display_name;
  return name.empty() ? std::nullopt : std::optional(name);
}

std::optional<std::string> SuspensionOf(const Person& person) {
  return person.suspension ? std::optional(person.suspension->reason) : std::nullopt;
}

std::vector<std::string> PhotoHashes(const Person& person) {
  std::vector<std::string> hashes(person.photos.size());
  std::ranges::transform(person.photos, hashes.begin(),
                         [](const Photo& photo) { return ToHex(AsBytes(photo.sha256)); });
  return hashes;
}

void NoteAddedAndRemoved(FieldChanges& changes, const char* field,
                         const std::vector<std::string>& before,
                         const std::vector<std::string>& after) {
  for (const std::string& item : before) {
    if (std::ranges::count(after, item) == 0) changes.push_back({field, item, std::nullopt});
  }
  for (const std::string& item : after) {
    if (std::ranges::count(before, item) == 0) changes.push_back({field, std::nullopt, item});
  }
}

absl::Status CheckRoomForPerson(const Gallery& gallery) {
  if (gallery.people.size() < kMaxPeoplePerGallery) return absl::OkStatus();
  return ResourceExhausted(
      "GALLERY_FULL", fmt::format("A gallery holds at most {} people. Delete some, or use another.",
                                  kMaxPeoplePerGallery));
}

}  // namespace

PersonRecord NewPerson(const Edit& edit, const std::string& id) {
  return {.person = {.id = id, .create_time = edit.now, .history_key = RandomKey()}};
}

absl::StatusOr<PersonRecord> LoadPerson(Edit& edit, const Person& person) {
  ASSIGN_OR_RETURN(const std::string body, edit.store.Get(person.number));
  ASSIGN_OR_RETURN(PersonRecord record, DecodePerson(body));
  record.person = person;  // It also has the fields that are not encoded.
  return record;
}

FieldChanges ChangesBetween(const Person& before, const Person& after) {
  FieldChanges changes;
  NoteChange(changes, "display_name", NameOf(before), NameOf(after));
  std::set<std::string> keys;
  for (const Person* person : {&before, &after}) {
    for (const auto& [key, value] : person->details.labels) keys.insert(key);
  }
  for (const std::string& key : keys) {
    NoteChange(changes, "labels." + key, LabelValue(before.details.labels, key),
               LabelValue(after.details.labels, key));
  }
  NoteChange(changes, "valid_from", TextOf(before.details.valid_from),
             TextOf(after.details.valid_from));
  NoteChange(changes, "valid_until", TextOf(before.Expiry()), TextOf(after.Expiry()));
  NoteChange(changes, "suspension", SuspensionOf(before), SuspensionOf(after));
  NoteAddedAndRemoved(changes, "cards", before.details.cards, after.details.cards);
  NoteAddedAndRemoved(changes, "photos", PhotoHashes(before), PhotoHashes(after));
  return changes;
}

absl::Status CheckCardIsFree(const Token* writer, const Gallery& gallery, const Person& person,
                             const std::string& card) {
  const RecordNumber* number = gallery.card_holders.Find(card);
  if (number == nullptr || *number == person.number) return absl::OkStatus();
  const Person& holder = *gallery.PersonNumbered(*number);
  return AlreadyExists(
      "CARD_IN_USE",
      fmt::format("The card \"{}\" belongs to {}. Take it from them first, or give another.", card,
                  Reaches(writer, holder) ? fmt::format("\"{}\"", holder.id) : "somebody else"));
}

absl::Status SavePerson(Edit& edit, const Gallery& gallery, PersonRecord record, Action action,
                        EventDetails origin) {
  Person& person = record.person;
  const Person* held = gallery.PersonNumbered(person.number);
  if (held != nullptr && *held == person) return absl::OkStatus();
  const Person before = held != nullptr ? *held : Person();
  RETURN_IF_ERROR(CheckChangeAllowed(edit.Writer(), held, person, edit.clock));
  RETURN_IF_ERROR(CheckDetails(person.details));
  for (const std::string& card : person.details.cards) {
    RETURN_IF_ERROR(CheckCardIsFree(edit.Writer(), gallery, person, card));
  }
  if (person.Expiry() != before.Expiry()) person.expiry_set_time = edit.now;

  const RecordId id{person.number, RecordKind::kPerson, gallery.number};
  const auto is_gone = [&](const Photo& photo) {
    return person.FindPhoto(photo.sha256) == nullptr;
  };
  if (held == nullptr) {
    RETURN_IF_ERROR(CheckRoomForPerson(gallery));
    ASSIGN_OR_RETURN(person.number, edit.store.Add(id.kind, id.parent, Encode(record)));
  } else if (std::ranges::any_of(before.photos, is_gone)) {
    RETURN_IF_ERROR(edit.store.ReplaceAndRekey(id, Encode(record)));
  } else {
    RETURN_IF_ERROR(edit.store.Replace(id, Encode(record)));
  }
  origin.changes = ChangesBetween(before, person);
  // An import that changed only its own SourceEntry is not audited.
  if (held != nullptr && !origin.source.empty() && origin.changes.empty()) return absl::OkStatus();
  return edit.Audit(action, gallery, person, origin);
}

absl::Status ErasePerson(Edit& edit, const Gallery& gallery, const Person& person, Action action) {
  RETURN_IF_ERROR(CheckErasureAllowed(edit.Writer(), person));
  RETURN_IF_ERROR(edit.store.Erase({person.number, RecordKind::kPerson, gallery.number}));
  RETURN_IF_ERROR(LeaveTrace(edit, gallery, edit.state.TraceOf(gallery, person.id)));
  return edit.AuditErasure(action, gallery, person);
}

absl::Status LeaveTrace(Edit& edit, const Gallery& gallery, const Key& trace) {
  if (gallery.erasures.Find(trace) != nullptr) return absl::OkStatus();
  return edit.store.Add(RecordKind::kErasure, gallery.number, Encode(ErasureRecord{trace}))
      .status();
}

}  // namespace lintel
