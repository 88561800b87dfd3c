#include "core/engine/generic.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/engine/galleries.h"

namespace lintel {

void SkipOtherPeople(const Equipment& equipment, std::vector<absl::StatusOr<Template>>& images) {
  if (!equipment.calibration) return;
  const Calibration& calibration = *equipment.calibration;
  // The subject is whoever the most typical image shows. Comparing each image with all the rest
  // would let two images of an intruder vouch for each other.
  std::vector<Template> subject;
  for (const auto& anchor : images) {
    if (!anchor.ok()) continue;
    std::vector<Template> alike;
    for (const auto& image : images) {
      if (image.ok() && !calibration.PlainlyDifferent(*image, {&*anchor, 1}))
        alike.push_back(*image);
    }
    if (alike.size() > subject.size()) subject = std::move(alike);
  }
  for (auto& image : images) {
    if (image.ok() && calibration.PlainlyDifferent(*image, subject)) {
      image = InvalidArgument("NOT_THE_SAME_PERSON",
                              "It plainly shows somebody other than the rest do. Send each person "
                              "in a call of their own.");
    }
  }
}

absl::StatusOr<GenericAdded> AddGeneric(Engine& engine, const Caller& caller,
                                        const std::string& gallery_id, const std::string& recipe,
                                        const std::vector<absl::StatusOr<Template>>& images) {
  GenericRecord record;
  for (const auto& image : images) {
    if (image.ok()) record.templates.push_back(*image);
  }
  if (record.templates.size() < 2) {
    std::string message = fmt::format(
        "Only {} of the {} images can be used. Send at least two that show the same person.",
        record.templates.size(), images.size());
    const auto skipped =
        std::ranges::find_if(images, [](const auto& image) { return !image.ok(); });
    if (skipped != images.end()) {
      message += fmt::format(" Image {}: {}", skipped - images.begin(),
                             std::string(skipped->status().message()));
    }
    return InvalidArgument("TOO_FEW_IMAGES", message);
  }
  const auto add = [&](Edit& edit) -> absl::Status {
    ASSIGN_OR_RETURN(const auto gallery, edit.state.FindEquippedGallery(gallery_id));
    RETURN_IF_ERROR(AdmitTemplates(edit, *gallery, recipe, record.templates.size()));
    record.create_time = edit.now;
    ASSIGN_OR_RETURN(const Number subject,
                     edit.store.Add(RecordKind::kGeneric, gallery->number, Encode(record)));
    edit.receipt = {subject};
    return edit.Audit(Action::kAddGeneric, gallery->number, subject);
  };
  ASSIGN_OR_RETURN(const Receipt receipt, engine.Write(caller, add));
  return GenericAdded{receipt.revision, receipt.Value(0)};
}

absl::StatusOr<int64_t> DeleteGenericSubject(Engine& engine, const Caller& caller,
                                             const std::string& gallery_id, Number subject) {
  return RevisionOf(engine.Erase(caller, [&](Edit& edit) -> absl::Status {
    ASSIGN_OR_RETURN(const auto gallery, edit.state.FindGallery(gallery_id));
    if (gallery->generic_subjects.Find(subject) == nullptr) {
      return NotFound("SUBJECT_NOT_FOUND",
                      fmt::format("The gallery \"{}\" has no generic subject {}. "
                                  "ListGenericSubjects shows them.",
                                  gallery_id, subject));
    }
    RETURN_IF_ERROR(edit.store.Erase({subject, RecordKind::kGeneric, gallery->number}));
    return edit.Audit(Action::kDeleteGeneric, gallery->number, subject);
  }));
}

}  // namespace lintel
