#include "core/people/generic.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/people/galleries.h"
#include "core/site/codec.h"

namespace lintel {

void SkipOtherPeople(const Recognizer& recognizer, std::vector<GenericImage>& images) {
  // The subject is whoever the most typical image shows. Comparing each image with all the rest
  // would let two images of an intruder vouch for each other.
  std::vector<Template> subject;
  for (const auto& anchor : images) {
    if (!anchor.ok()) continue;
    std::vector<Template> alike;
    for (const auto& image : images) {
      if (image.ok() && !recognizer.PlainlyDifferent(image->front(), {anchor->data(), 1})) {
        alike.push_back(image->front());
      }
    }
    if (alike.size() > subject.size()) subject = std::move(alike);
  }
  for (auto& image : images) {
    if (image.ok() && recognizer.PlainlyDifferent(image->front(), subject)) {
      image = InvalidArgument("NOT_THE_SAME_PERSON",
                              "It plainly shows somebody other than the rest do. Send each person "
                              "in a call of their own.");
    }
  }
}

absl::StatusOr<GenericAdded> AddGeneric(Engine& engine, const Caller& caller,
                                        const std::string& gallery_id,
                                        const std::vector<Recognizer>& recognizers,
                                        const std::vector<GenericImage>& images) {
  GenericRecord record;
  std::set<std::string> recipes;
  for (size_t i = 0; i < recognizers.size(); ++i) {
    recipes.insert(recognizers[i].recipe());
    TemplateSet& set = record.template_sets.emplace_back(TemplateSet{recognizers[i].recipe()});
    for (const GenericImage& image : images) {
      if (image.ok()) set.templates.push_back(image->at(i));
    }
  }
  const size_t usable = record.template_sets[0].templates.size();
  if (usable < 2) {
    std::string message = fmt::format(
        "Only {} of the {} images can be used. Send at least two that show the same person.",
        usable, images.size());
    const auto skipped =
        std::ranges::find_if(images, [](const auto& image) { return !image.ok(); });
    if (skipped != images.end()) {
      message += fmt::format(" Image {}: {}", skipped - images.begin(),
                             std::string(skipped->status().message()));
    }
    return InvalidArgument("TOO_FEW_IMAGES", message);
  }
  const auto add = [&](Edit& edit) -> absl::Status {
    ASSIGN_OR_RETURN(const auto gallery, edit.state.FindGallery(gallery_id));
    RETURN_IF_ERROR(AdmitTemplates(edit, *gallery, recipes, usable));
    record.create_time = edit.now;
    ASSIGN_OR_RETURN(const RecordNumber subject,
                     edit.store.Add(RecordKind::kGeneric, gallery->number, Encode(record)));
    edit.receipt = {subject};
    return edit.Audit(Action::kAddGeneric, *gallery, GenericSubject{subject, usable, edit.now});
  };
  ASSIGN_OR_RETURN(const Receipt receipt, engine.Write(caller, add));
  return GenericAdded{receipt.revision, receipt.Value(0)};
}

absl::Status EraseGenericSubject(Edit& edit, const Gallery& gallery,
                                 const GenericSubject& subject) {
  RETURN_IF_ERROR(edit.store.Erase({subject.number, RecordKind::kGeneric, gallery.number}));
  return edit.Audit(Action::kDeleteGeneric, gallery, subject);
}

absl::StatusOr<int64_t> DeleteGenericSubject(Engine& engine, const Caller& caller,
                                             const std::string& gallery_id, RecordNumber subject) {
  return RevisionOf(engine.Erase(caller, [&](Edit& edit) -> absl::Status {
    ASSIGN_OR_RETURN(const auto gallery, edit.state.FindGallery(gallery_id));
    if (gallery->generic_subjects.Find(subject) == nullptr) {
      return NotFound("SUBJECT_NOT_FOUND",
                      fmt::format("The gallery \"{}\" has no generic subject {}. "
                                  "ListGenericSubjects shows them.",
                                  gallery_id, subject));
    }
    return EraseGenericSubject(edit, *gallery, *gallery->generic_subjects.Find(subject));
  }));
}

}  // namespace lintel
