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

// The net effect of the logged events on one person, generic subject, gallery or token.
struct NetChange {
  bool ended = false;  // Erased or revoked.
  std::optional<Key> erasure_trace;
  std::string gallery_id, person_id;
  // Each changed field's last value. A card or a photo is a field of its own, such as "cards.17".
  FieldValues fields;
  // The fields whose last change was an operator's, and the last value that each import source gave
  // to each field.
  std::set<std::string> set_by_hand;
  std::map<std::string, FieldValues> imported;
};
using NetChanges = std::map<std::string, NetChange>;  // By subject ref.

void NoteChanges(const LoggedEvent& event, NetChange& net) {
  for (auto [field, from, to] : event.changes) {
    if (field == "cards" || field == "photos") {
      field.append(1, '.').append(to.value_or(from.value_or("")));
    }
    net.fields[field] = to;
    if (event.source.empty()) {
      net.set_by_hand.insert(field);
    } else {
      net.set_by_hand.erase(field);
      net.imported[event.source][field] = to;
    }
  }
}

NetChanges NetChangesOf(const std::vector<LoggedEvent>& events) {
  using enum Action;
  NetChanges net_changes;
  for (const LoggedEvent& event : events) {
    if (event.subject_ref.empty()) continue;
    NetChange& net = net_changes[event.subject_ref];
    for (const Action end :
         {kDeletePerson, kEraseExpired, kDeleteGeneric, kDeleteGallery, kRevokeToken}) {
      net.ended |= event.action == end;
    }
    if (event.erasure_trace) net.erasure_trace = event.erasure_trace;
    if (!event.gallery_id.empty()) net.gallery_id = event.gallery_id;
    if (!event.person_id.empty()) net.person_id = event.person_id;
    NoteChanges(event, net);
  }
  return net_changes;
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
  // A photo that was added after the backup must be remembered as removed too.
  if (person.FindPhoto(*hash) == nullptr) record.AddPhoto({*hash});
  record.RemovePhoto(person.FindPhoto(*hash) - person.photos.data());
}

// The restored store does not know what imports said after the backup. The next import would see
// those values as new, and undo an operator's later change. This records them as already said.
void RememberOverridden(const NetChange& net, Person& person) {
  for (const auto& [source, fields] : net.imported) {
    for (const auto& [field, value] : fields) {
      if (!net.set_by_hand.contains(field) || !CheckName("source", source).ok()) continue;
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

void Restrict(const NetChange& net, Time now, PersonRecord& record) {
  Person& person = record.person;
  PersonDetails& details = person.details;
  for (const auto& [field, value] : net.fields) {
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
  RememberOverridden(net, person);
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
  Replay(Edit& edit, NetChanges net_changes) : edit_(edit), net_changes_(std::move(net_changes)) {}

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

  // Removes the record's entry, so that the entries left at the end are of records that the backup
  // lacks.
  NetChange Take(RecordNumber number, Time created) {
    auto net = net_changes_.extract(SubjectRef(number, created));
    return net ? std::move(net.mapped()) : NetChange();
  }

  void ReplayToken(const Token& token) {
    NetChange net = Take(token.number, token.create_time);
    // A restore replaces this token, so a lockdown in the log must pass on to its successor.
    if (token.name == kAdminName && token.role == Role::kAdmin) {
      net.fields.merge(former_admin_fields_);
      former_admin_fields_ = net.fields;
    }
    if (token.revoke_time) return;
    if (net.ended) {
      ++done_.tokens_revoked;
      // A door that is created again inherits these rules, which may have been tightened since.
      Token revoked = token;
      if (IsDoor(token)) revoked.rules.lockdown = true;
      return Do([&] { return RevokeToken(edit_, revoked); });
    }
    // A replay cannot tell whether changed rules are stricter, so it locks the door down until an
    // admin sets them again.
    DoorRules rules = RulesOf(token);
    const std::map<std::string, std::string> restored = RulesAsText(rules);
    const auto differs = [&](const auto& logged) {
      const auto& [field, value] = logged;
      return restored.contains(field) ? value != restored.at(field) : value.has_value();
    };
    if (!CanAdmit(token) || rules.lockdown || std::ranges::none_of(net.fields, differs)) return;
    if (IsDoor(token)) ++done_.doors_locked_down;
    rules.lockdown = true;
    Do([&] { return SetDoorRules(edit_, token, rules); });
  }

  void ReplayGallery(const Gallery& gallery) {
    const NetChange own = Take(gallery.number, gallery.record.create_time);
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
    for (const auto& entry : net_changes_) {
      const NetChange& net = entry.second;
      if (net.gallery_id != gallery.record.id) continue;
      Do([&] { return ReplayPersonAddedSinceBackup(gallery, net, ids); });
    }
  }

  absl::Status ReplayPerson(const Gallery& gallery, const Person& person, const NetChange& net) {
    if (net.ended) {
      ++done_.people_erased;
      return ErasePerson(edit_, gallery, person, Action::kDeletePerson);
    }
    if (net.fields.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(PersonRecord record, LoadPerson(edit_, person));
    Restrict(net, edit_.now, record);
    if (record.person != person) ++done_.people_restricted;
    return SavePerson(edit_, gallery, std::move(record), Action::kUpdatePerson);
  }

  // The next import would add somebody who joined after the backup again, without their suspension
  // or expiry. So this stores them now. `added` are the ids that it has stored so far.
  absl::Status ReplayPersonAddedSinceBackup(const Gallery& gallery, const NetChange& net,
                                            std::set<std::string>& added) {
    if (net.erasure_trace) return LeaveTrace(edit_, gallery, *net.erasure_trace);
    if (net.ended || !CheckPersonId(net.person_id).ok() ||
        gallery.PersonWithId(net.person_id) != nullptr) {
      return absl::OkStatus();
    }
    PersonRecord record = NewPerson(edit_, net.person_id);
    Restrict(net, edit_.now, record);
    const Person& person = record.person;
    const bool worth_keeping = person.suspension || person.HasExpired(edit_.now) ||
                               !person.sources.empty() || !person.removed_photos.empty();
    if (!worth_keeping || !added.insert(net.person_id).second) return absl::OkStatus();
    ++done_.people_restricted;
    return SavePerson(edit_, gallery, std::move(record), Action::kCreatePerson);
  }

  Edit& edit_;
  NetChanges net_changes_;
  FieldValues former_admin_fields_;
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
                                "changes. Restore the backup again, and replay the log before you "
                                "confirm.");
    }
    ASSIGN_OR_RETURN(replayed, Replay(edit, NetChangesOf(events)).Run());
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(engine.Erase({.token = token}, replay).status());
  return replayed;
}

}  // namespace lintel
