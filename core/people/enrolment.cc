#include "core/people/enrolment.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/access/confinement.h"
#include "core/people/galleries.h"
#include "core/people/person_store.h"
#include "core/site/validation.h"

namespace lintel {
namespace {

// Refuses a face that matches another person, or that the model says is not this person's. `own`
// are the person's existing templates.
absl::Status CheckAgainstOthers(const Edit& edit, const Gallery& gallery, const Person& person,
                                const Template& face, const std::vector<Template>& own) {
  if (!own.empty() && gallery.model->IsAnotherPerson(face, own)) {
    return FailedPrecondition(
        "NOT_THE_SAME_PERSON",
        fmt::format(
            "This photo resembles \"{}\" mostly in what others here share. Check the id and "
            "take a clearer photo, or set `allow_lookalike` if you are sure that it is them.",
            person.id));
  }
  const Ranking ranking = gallery.model->Rank(
      {.probes = {&face, 1}, .false_accept_rate = gallery.record.options.max_false_accept_rate});
  for (const Candidate& candidate : ranking.candidates) {
    if (candidate.score <= ranking.threshold) break;
    if (candidate.person != person.number) {
      const Person& other = *gallery.PersonNumbered(candidate.person);
      return AlreadyExists(
          "FACE_ALREADY_ENROLLED",
          Reaches(edit.Writer(), other)
              ? fmt::format("This face matches \"{}\", who is enrolled. Use that id, or set "
                            "`allow_lookalike` if they are different people.",
                            other.id)
              : "This face matches somebody who is enrolled. Ask the security desk or an admin.");
    }
    // The best match is the person themselves, so a lookalike who also matches is no reason to
    // refuse.
    if (!own.empty()) break;
  }
  return absl::OkStatus();
}

absl::Status CheckNewPhoto(const Edit& edit, const Gallery& gallery, const PersonRecord& record,
                           const Enrolment& enrolment) {
  const Person& person = record.person;
  if (enrolment.unless_removed &&
      std::ranges::count(person.removed_photos, enrolment.photo_sha256) > 0) {
    return FailedPrecondition(
        "PHOTO_REMOVED", "An operator has removed this photo. Enrol it by hand to bring it back.");
  }
  if (person.photos.size() >= kMaxPhotosPerPerson) {
    return ResourceExhausted("TOO_MANY_PHOTOS",
                             fmt::format("A person has at most {} photos. Delete one first, or "
                                         "start again with `replace`.",
                                         kMaxPhotosPerPerson));
  }
  ASSIGN_OR_RETURN(const std::vector<Recognizer> recognizers, gallery.EnrolmentRecognizers());
  for (const Recognizer& recognizer : recognizers) {
    if (recognizer.PlainlyDifferent(enrolment.templates.at(recognizer.recipe()),
                                    TemplatesOf(record.template_sets, recognizer.recipe()))) {
      return FailedPrecondition(
          "NOT_THE_SAME_PERSON",
          fmt::format("This photo plainly shows somebody other than \"{}\". Check the id, or set "
                      "`replace` if the earlier photos were wrong.",
                      person.id));
    }
  }
  // With a twin enrolled, the model discounts the look that the two share, and could reject the
  // person's own photo. So `allow_lookalike` skips both checks against the gallery.
  if (enrolment.allow_lookalike || !gallery.model || !gallery.recognizer->SamePersonCosine()) {
    return absl::OkStatus();
  }
  const std::string& recipe = gallery.recognizer->recipe();
  return CheckAgainstOthers(edit, gallery, person, enrolment.templates.at(recipe),
                            TemplatesOf(record.template_sets, recipe));
}

absl::Status EnrollIn(Edit& edit, const Enrolment& enrolment) {
  if (enrolment.check_frame) RETURN_IF_ERROR(enrolment.check_frame(edit.state));
  const PersonTarget& target = enrolment.target;
  ASSIGN_OR_RETURN(const auto gallery, edit.state.FindGallery(target.gallery_id));
  if (enrolment.allow_lookalike) {
    RETURN_IF_ERROR(CheckNotConfined(edit.Writer(), "set allow_lookalike"));
  }
  const bool is_new = gallery->PersonWithId(target.person_id) == nullptr;
  PersonRecord record = NewPerson(edit, target.person_id);
  if (!is_new || enrolment.must_exist || target.expected_revision != 0) {
    ASSIGN_OR_RETURN(const auto held, FindTarget(edit, *gallery, target));
    ASSIGN_OR_RETURN(record, LoadPerson(edit, *held));
  }
  RETURN_IF_ERROR(enrolment.details.ApplyTo(edit, record.person));

  std::vector<Photo>& photos = record.person.photos;
  const size_t photos_before = photos.size();
  for (size_t i = photos.size(); enrolment.replace && i-- > 0;) {
    if (photos[i].sha256 != enrolment.photo_sha256) record.RemovePhoto(i);
  }
  const size_t index =
      std::ranges::find(photos, enrolment.photo_sha256, &Photo::sha256) - photos.begin();
  const bool is_new_photo = index == photos.size();
  const size_t growth = is_new_photo && photos.size() == photos_before ? 1 : 0;
  std::set<std::string> recipes;
  for (const auto& [recipe, features] : enrolment.templates) recipes.insert(recipe);
  RETURN_IF_ERROR(AdmitTemplates(edit, *gallery, recipes, growth));
  if (is_new_photo) {
    RETURN_IF_ERROR(CheckNewPhoto(edit, *gallery, record, enrolment));
    record.AddPhoto({enrolment.photo_sha256, edit.now});
  }
  const bool upgrades = gallery->record.upgrade && !photos[index].upgraded;
  photos[index].upgraded |= upgrades;
  for (const auto& [recipe, features] : enrolment.templates) {
    if (!record.HasTemplate(index, recipe)) record.SetTemplate(index, recipe, features);
  }
  edit.receipt = {is_new, is_new_photo, std::ssize(photos), upgrades && !is_new_photo};
  return SavePerson(edit, *gallery, std::move(record),
                    enrolment.IsOfRefusedFrame() ? Action::kEnrollRefusedFrame : Action::kEnroll,
                    {.refused_event = enrolment.refused_event});
}

}  // namespace

absl::StatusOr<Enrolled> Enroll(Engine& engine, const Caller& caller, const Enrolment& enrolment) {
  RETURN_IF_ERROR(CheckPersonId(enrolment.target.person_id));
  ASSIGN_OR_RETURN(const Receipt receipt,
                   engine.Write(caller, [&](Edit& edit) { return EnrollIn(edit, enrolment); }));
  return Enrolled{receipt.revision, receipt.Value(0) != 0, receipt.Value(1) != 0,
                  static_cast<int>(receipt.Value(2)), receipt.Value(3) != 0};
}

}  // namespace lintel
