#include "core/people/replay.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/access/audit_log.h"
#include "core/access/doors.h"
#include "core/access/tokens.h"
#include "core/people/galleries.h"
#include "core/people/generic.h"
#include "core/people/person_store.h"
#include "core/site/validation.h"

namespace lintel {
namespace {

using FieldValues = std::map<std::string, std::optional<std::string>>;

// Where the log leaves one person, generic subject, gallery or token.
struct Fate {
  bool ended = false;  // Erased or revoked.
  std::optional<Key> erasure_trace;
  std::string gallery_id, person_id;
  // Each one's last value. A card or a photo is a field of its own, such as "cards.17".
  FieldValues fields;
  // The fields that an operator changed last, and what each import source had last made of any.
  std::set<std::string> set_by_hand;
  std::map<std::string, FieldValues> imported;
};
using Fates = std::map<std::string, Fate>;  // By subject ref.

void NoteChanges(const LoggedEvent& event, Fate& fate) {
  for (auto [field, from, to] : event.changes) {
    if (field == "cards" || field == "photos")
      field.append(1, '.').append(to.value_or(from.value_or("")));
    fate.fields[field] = to;
    if (event.source.empty()) {
      fate.set_by_hand.insert(field);
    } else {
      fate.set_by_hand.erase(field);
      fate.imported[event.source][field] = to;
    }
  }
}

Fates FatesOf(const std::vector<LoggedEvent>& events) {
  using enum Action;
  Fates fates;
  for (const LoggedEvent& event : events) {
    if (event.subject_ref.empty()) continue;
    Fate& fate = fates[event.subject_ref];
    for (const Action end :
         {kDeletePerson, kEraseExpired, kDeleteGeneric, kDeleteGallery, kRevokeToken}) {
      fate.ended |= event.action == end;
    }
    if (event.erasure_trace) fate.erasure_trace = event.erasure_trace;
    if (!event.gallery_id.empty()) fate.gallery_id = event.gallery_id;
    if (!event.person_id.empty()) fate.person_id = event.person_id;
    NoteChanges(event, fate);
  }
  return fates;
}

// The "lab" of "labels.lab".
std::string ItemOf(const std::string& field) { return field.substr(field.find('.') + 1); }

std::optional<Time> ParseLoggedTime(const std::optional<std::string>& text) {
  return text ? ParseRfc3339(*text) : std::nullopt;
}

void RemovePhoto(const std::string& hex, PersonRecord& record) {
  const std::optional<Key> hash = ToKey(FromHex(hex).value_or(""));
  Person& person = record.person;
  if (!hash || std::ranges::count(person.removed_photos, *hash) > 0) return;
  // One that came after the backup must be remembered as removed too.
  if (person.FindPhoto(*hash) == nullptr) record.AddPhoto({*hash});
  record.RemovePhoto(person.FindPhoto(*hash) - person.photos.data());
}

// What an import changed after the backup would count as news again, and so undo an operator's
// later change. This notes that the source has said it already.
void RememberOverridden(const Fate& fate, Person& person) {
  for (const auto& [source, fields] : fate.imported) {
    for (const auto& [field, value] : fields) {
      if (!fate.set_by_hand.contains(field) || !CheckName("source", source).ok()) continue;
      Statement& said = person.EntryOf(source).said;
      if (field == "valid_from") said.valid_from.emplace(ParseLoggedTime(value));
      if (field == "valid_until") said.valid_until.emplace(ParseLoggedTime(value));
      if (field.starts_with("labels.")) said.labels[ItemOf(field)] = value;
      if (!field.starts_with("cards.")) continue;
      if (!said.cards) said.cards = person.details.cards;
      SetCard(*said.cards, ItemOf(field), value.has_value());
    }
  }
}

void Restrict(const Fate& fate, Time now, PersonRecord& record) {
  Person& person = record.person;
  PersonDetails& details = person.details;
  for (const auto& [field, value] : fate.fields) {
    const std::optional<Time> time = ParseLoggedTime(value);
    if (field == "suspension" && value && !person.suspension) {
      person.suspension = {value->substr(0, 1024), now};
    } else if (field == "valid_from") {
      details.valid_from = std::max(details.valid_from, time);
    } else if (field == "valid_until" && time) {
      // The log has whole seconds.
      const Time expiry = person.Expiry().value_or(Time::max());
      if (*time < std::chrono::floor<std::chrono::seconds>(expiry)) details.valid_until = time;
    } else if (field.starts_with("labels.") && LabelValue(details.labels, ItemOf(field)) != value) {
      SetLabel(details.labels, ItemOf(field), std::nullopt);
    } else if (field.starts_with("cards.") && !value) {
      SetCard(details.cards, ItemOf(field), false);
    } else if (field.starts_with("photos.") && !value) {
      RemovePhoto(ItemOf(field), record);
    }
  }
  RememberOverridden(fate, person);
}

GalleryUpdate StricterOptions(FieldValues logged, const GalleryOptions& restored) {
  GalleryUpdate update;
  if (logged["liveness"] == "required") update.liveness_required = true;
  double rate = 0;
  if (absl::SimpleAtod(logged["max_false_accept_rate"].value_or(""), &rate) &&
      rate < restored.max_false_accept_rate) {
    update.max_false_accept_rate = rate;
  }
  return update;
}

class Replay {
 public:
  Replay(Edit& edit, Fates fates) : edit_(edit), fates_(std::move(fates)) {}

  absl::StatusOr<Replayed> Run() {
    edit_.state.tokens.ForEach([&](const auto& token) { ReplayToken(*token); });
    edit_.state.galleries.ForEach([&](const auto& gallery) { ReplayGallery(*gallery); });
    RETURN_IF_ERROR(status_);
    done_.revision = edit_.store.head().revision;
    return done_;
  }

 private:
  // Skips the step once one has failed.
  void Do(const std::function<absl::Status()>& step) {
    if (status_.ok()) status_ = step();
  }

  // So that those which are left in the end are of records that the backup lacks.
  Fate Take(RecordNumber number, Time created) {
    auto fate = fates_.extract(SubjectRef(number, created));
    return fate ? std::move(fate.mapped()) : Fate();
  }

  void ReplayToken(const Token& token) {
    const Fate fate = Take(token.number, token.create_time);
    if (token.revoke_time) return;
    if (fate.ended) {
      ++done_.tokens_revoked;
      return Do([&] { return RevokeToken(edit_, token); });
    }
    // Whether other rules are stricter is not for a replay to say, so the door waits for an admin.
    DoorRules rules = RulesOf(token);
    const std::map<std::string, std::string> restored = RulesAsText(rules);
    const auto differs = [&](const auto& logged) {
      const auto& [field, value] = logged;
      return restored.contains(field) ? value != restored.at(field) : value.has_value();
    };
    // A lockdown of all doors also covers admin tokens, since a terminal may have been given one.
    const bool can_admit = IsDoor(token) || token.role == Role::kAdmin;
    if (!can_admit || rules.lockdown || std::ranges::none_of(fate.fields, differs)) return;
    if (IsDoor(token)) ++done_.doors_locked_down;
    rules.lockdown = true;
    Do([&] { return SetDoorRules(edit_, token, rules); });
  }

  void ReplayGallery(const Gallery& gallery) {
    const Fate own = Take(gallery.number, gallery.record.create_time);
    if (own.ended) {
      ++done_.galleries_erased;
      return Do([&] { return EraseGallery(edit_, gallery); });
    }
    Do([&] {
      return UpdateGallery(edit_, gallery, StricterOptions(own.fields, gallery.record.options));
    });
    gallery.generic_subjects.ForEach([&](const GenericSubject& subject) {
      if (!Take(subject.number, subject.create_time).ended) return;
      ++done_.generic_subjects_erased;
      Do([&] { return EraseGenericSubject(edit_, gallery, subject); });
    });
    gallery.people.ForEach([&](const auto& person) {
      Do([&] { return ReplayPerson(gallery, *person, Take(person->number, person->create_time)); });
    });
    std::set<std::string> ids;
    for (const auto& entry : fates_) {
      const Fate& fate = entry.second;
      if (fate.gallery_id != gallery.record.id) continue;
      Do([&] { return ReplayLatecomer(gallery, fate, ids); });
    }
  }

  absl::Status ReplayPerson(const Gallery& gallery, const Person& person, const Fate& fate) {
    if (fate.ended) {
      ++done_.people_erased;
      return ErasePerson(edit_, gallery, person, Action::kDeletePerson);
    }
    if (fate.fields.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(PersonRecord record, LoadPerson(edit_, person));
    Restrict(fate, edit_.now, record);
    if (record.person != person) ++done_.people_restricted;
    return SavePerson(edit_, gallery, std::move(record), Action::kUpdatePerson);
  }

  // Somebody who joined after the backup would be added again by the next import, free of any bar.
  // `added` are the ids that this has stored so far.
  absl::Status ReplayLatecomer(const Gallery& gallery, const Fate& fate,
                               std::set<std::string>& added) {
    if (fate.erasure_trace) return LeaveTrace(edit_, gallery, *fate.erasure_trace);
    if (fate.ended || !CheckPersonId(fate.person_id).ok() ||
        gallery.PersonWithId(fate.person_id) != nullptr) {
      return absl::OkStatus();
    }
    PersonRecord record = NewPerson(edit_, fate.person_id);
    Restrict(fate, edit_.now, record);
    const Person& person = record.person;
    const bool worth_keeping = person.suspension || person.HasExpired(edit_.now) ||
                               !person.sources.empty() || !person.removed_photos.empty();
    if (!worth_keeping || !added.insert(fate.person_id).second) return absl::OkStatus();
    ++done_.people_restricted;
    return SavePerson(edit_, gallery, std::move(record), Action::kCreatePerson);
  }

  Edit& edit_;
  Fates fates_;
  Replayed done_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<Replayed> ReplayAuditEvents(Engine& engine, RecordNumber token,
                                           const std::vector<LoggedEvent>& events) {
  Replayed replayed;
  const auto replay = [&](Edit& edit) -> absl::Status {
    if (!edit.state.head.unconfirmed_backup_time) {
      return FailedPrecondition("NOTHING_TO_CONFIRM",
                                "No restore awaits confirmation, and a log could now undo later "
                                "changes. Replay it between a restore and its confirmation.");
    }
    ASSIGN_OR_RETURN(replayed, Replay(edit, FatesOf(events)).Run());
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(engine.Erase({.token = token}, replay).status());
  return replayed;
}

}  // namespace lintel
