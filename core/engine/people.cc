#include "core/engine/people.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/engine/galleries.h"
#include "core/engine/validation.h"

namespace lintel {
namespace {

constexpr size_t kErasuresPerWrite = 1000;

RecordId PersonRecordId(const Gallery& gallery, Number person) {
  return {person, RecordKind::kPerson, gallery.number};
}

absl::StatusOr<PersonRecord> LoadPerson(Transaction& store, Number number) {
  ASSIGN_OR_RETURN(const std::string body, store.Get(number));
  ASSIGN_OR_RETURN(PersonRecord record, DecodePerson(body));
  record.person.number = number;
  return record;
}

// `record` holds the photos that the person keeps.
absl::Status CheckFace(const Gallery& gallery, const PersonRecord& record,
                       const Enrolment& enrolment) {
  const std::optional<Calibration>& calibration = gallery.equipment->calibration;
  if (!calibration) return absl::OkStatus();
  const bool further_photo = !record.templates.empty();
  if (further_photo && calibration->PlainlyDifferent(enrolment.features, record.templates)) {
    return FailedPrecondition(
        "NOT_THE_SAME_PERSON",
        fmt::format("This photo plainly shows somebody other than \"{}\". Check the id, or set "
                    "`replace` if the earlier photos were wrong.",
                    record.person.id));
  }
  // A twin's row cancels the owner's look too, so `allow_lookalike` leaves the gallery out of it.
  if (enrolment.allow_lookalike) return absl::OkStatus();
  if (further_photo && gallery.model->Disowns(enrolment.features, record.templates)) {
    return FailedPrecondition(
        "NOT_THE_SAME_PERSON",
        fmt::format(
            "This photo resembles \"{}\" mostly in what others here share. Check the id and "
            "take a clearer photo, or set `allow_lookalike` if you are sure that it is them.",
            record.person.id));
  }
  const Ranking ranking =
      gallery.model->Rank({.probes = {&enrolment.features, 1},
                           .false_accept_rate = gallery.record.options.max_false_accept_rate});
  for (const Candidate& candidate : ranking.candidates) {
    if (candidate.score <= ranking.threshold) break;
    if (candidate.person != record.person.number) {
      return AlreadyExists(
          "FACE_ALREADY_ENROLLED",
          fmt::format("This face matches \"{}\", who is enrolled. Use that id, or set "
                      "`allow_lookalike` if they are different people.",
                      (*gallery.people.Find(candidate.person))->id));
    }
    // More like its owner than like anybody else: their twin is no reason to refuse it.
    if (further_photo) break;
  }
  return absl::OkStatus();
}

absl::Status AddPhoto(Edit& edit, const Gallery& gallery, const Enrolment& enrolment,
                      PersonRecord& record) {
  if (record.templates.size() >= kMaxPhotosPerPerson) {
    return ResourceExhausted("TOO_MANY_PHOTOS",
                             fmt::format("A person has at most {} photos. Start again with "
                                         "`replace`, and add the best of them.",
                                         kMaxPhotosPerPerson));
  }
  RETURN_IF_ERROR(CheckFace(gallery, record, enrolment));
  record.templates.push_back(enrolment.features);
  record.person.photos.push_back({enrolment.photo_sha256, edit.now});
  return absl::OkStatus();
}

absl::Status EnrollIn(Edit& edit, const Enrolment& enrolment) {
  ASSIGN_OR_RETURN(const auto gallery, edit.state.FindEquippedGallery(enrolment.gallery_id));
  if (enrolment.must_exist) RETURN_IF_ERROR(gallery->FindPerson(enrolment.person_id).status());
  PersonRecord record{.person = {.id = enrolment.person_id, .create_time = edit.now}};
  const Number* existing = gallery->person_numbers.Find(enrolment.person_id);
  if (existing != nullptr) {
    ASSIGN_OR_RETURN(record, LoadPerson(edit.store, *existing));
  }
  const Person before = record.person;
  Person& person = record.person;
  person.details = enrolment.details.AppliedTo(person.details);
  RETURN_IF_ERROR(CheckDetails(person.details));

  const bool known_photo =
      std::ranges::count(person.photos, enrolment.photo_sha256, &Photo::sha256) > 0;
  const bool replaces = enrolment.replace && (!known_photo || person.photos.size() > 1);
  if (replaces) {
    person.photos.clear();
    record.templates.clear();
  }
  if (replaces || !known_photo) {
    const size_t growth = replaces && existing != nullptr ? 0 : 1;
    RETURN_IF_ERROR(AdmitTemplates(edit, *gallery, enrolment.recipe, growth));
    RETURN_IF_ERROR(AddPhoto(edit, *gallery, enrolment, record));
  }
  edit.receipt = {existing == nullptr, !known_photo, std::ssize(person.photos)};
  if (existing == nullptr) {
    ASSIGN_OR_RETURN(person.number,
                     edit.store.Add(RecordKind::kPerson, gallery->number, Encode(record)));
  } else if (person.photos != before.photos || person.details != before.details) {
    RETURN_IF_ERROR(edit.store.Replace(PersonRecordId(*gallery, person.number), Encode(record)));
  } else {
    return absl::OkStatus();
  }
  return edit.Audit(Action::kEnroll, gallery->number, person.number);
}

// At most one write's worth.
std::vector<RecordId> PeopleDueForErasure(const State& state, Time now) {
  std::vector<RecordId> due;
  // A backup's dates may have been extended since.
  if (state.head.unconfirmed_backup_time) return due;
  state.galleries.ForEach([&](const auto& gallery) {
    const std::optional<Duration> grace = gallery->record.options.erase_expired_after;
    if (!grace) return;
    gallery->people.ForEach([&](const auto& person) {
      const std::optional<Time> until = person->details.valid_until;
      if (until && *until + *grace <= now && due.size() < kErasuresPerWrite) {
        due.push_back(PersonRecordId(*gallery, person->number));
      }
    });
  });
  return due;
}

}  // namespace

PersonDetails DetailsUpdate::AppliedTo(PersonDetails details) const {
  if (display_name) details.display_name = *display_name;
  if (labels) details.labels = *labels;
  if (valid_from) details.valid_from = *valid_from;
  if (valid_until) details.valid_until = *valid_until;
  return details;
}

absl::StatusOr<Enrolled> Enroll(Engine& engine, const Caller& caller, const Enrolment& enrolment) {
  RETURN_IF_ERROR(CheckPersonId(enrolment.person_id));
  ASSIGN_OR_RETURN(const Receipt receipt,
                   engine.Write(caller, [&](Edit& edit) { return EnrollIn(edit, enrolment); }));
  return Enrolled{receipt.revision, receipt.Value(0) != 0, receipt.Value(1) != 0,
                  static_cast<int>(receipt.Value(2))};
}

absl::StatusOr<int64_t> UpdatePerson(Engine& engine, const Caller& caller,
                                     const std::string& gallery_id, const std::string& person_id,
                                     const DetailsUpdate& update) {
  return RevisionOf(engine.Write(caller, [&](Edit& edit) -> absl::Status {
    ASSIGN_OR_RETURN(const auto gallery, edit.state.FindGallery(gallery_id));
    ASSIGN_OR_RETURN(const auto person, gallery->FindPerson(person_id));
    const PersonDetails details = update.AppliedTo(person->details);
    RETURN_IF_ERROR(CheckDetails(details));
    if (details == person->details) return absl::OkStatus();
    ASSIGN_OR_RETURN(PersonRecord record, LoadPerson(edit.store, person->number));
    record.person.details = details;
    RETURN_IF_ERROR(edit.store.Replace(PersonRecordId(*gallery, person->number), Encode(record)));
    return edit.Audit(Action::kUpdatePerson, gallery->number, person->number);
  }));
}

absl::StatusOr<int64_t> DeletePerson(Engine& engine, const Caller& caller,
                                     const std::string& gallery_id, const std::string& person_id) {
  return RevisionOf(engine.Erase(caller, [&](Edit& edit) -> absl::Status {
    ASSIGN_OR_RETURN(const auto gallery, edit.state.FindGallery(gallery_id));
    ASSIGN_OR_RETURN(const auto person, gallery->FindPerson(person_id));
    RETURN_IF_ERROR(edit.store.Erase(PersonRecordId(*gallery, person->number)));
    return edit.Audit(Action::kDeletePerson, gallery->number, person->number);
  }));
}

absl::Status EraseExpiredPeople(Engine& engine) {
  while (!PeopleDueForErasure(*engine.state(), engine.Now()).empty()) {
    const auto erase = [](Edit& edit) {
      for (const RecordId& person : PeopleDueForErasure(edit.state, edit.now)) {
        RETURN_IF_ERROR(edit.store.Erase(person));
        RETURN_IF_ERROR(edit.Audit(Action::kEraseExpired, person.parent, person.number));
      }
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(engine.Erase({}, erase).status());
  }
  return absl::OkStatus();
}

absl::StatusOr<PersonRecord> ExportPerson(Engine& engine, Number token,
                                          const std::string& gallery_id,
                                          const std::string& person_id) {
  PersonRecord record;
  const auto read = [&](Edit& edit) -> absl::Status {
    ASSIGN_OR_RETURN(const auto gallery, edit.state.FindGallery(gallery_id));
    ASSIGN_OR_RETURN(const auto person, gallery->FindPerson(person_id));
    ASSIGN_OR_RETURN(record, LoadPerson(edit.store, person->number));
    return edit.Audit(Action::kExportPerson, gallery->number, person->number);
  };
  RETURN_IF_ERROR(engine.Write({.token = token}, read).status());
  return record;
}

}  // namespace lintel
