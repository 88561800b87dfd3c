#pragma once

#include <string>
#include <vector>

#include "core/site/engine.h"

namespace lintel {

struct GenericAdded {
  int64_t revision = 0;
  RecordNumber subject = 0;
};

// One image's templates, one from each of the gallery's EnrolmentRecognizers; or why it has none.
using GenericImage = absl::StatusOr<std::vector<Template>>;

// Turns each image that shows somebody other than the majority into an error. `recognizer` is the
// first of the gallery's EnrolmentRecognizers.
void SkipOtherPeople(const Recognizer& recognizer, std::vector<GenericImage>& images);

// Learns from the images that have templates, which `recognizers` made.
absl::StatusOr<GenericAdded> AddGeneric(Engine& engine, const Caller& caller,
                                        const std::string& gallery_id,
                                        const std::vector<Recognizer>& recognizers,
                                        const std::vector<GenericImage>& images);

// Within a write.
absl::Status EraseGenericSubject(Edit& edit, const Gallery& gallery, const GenericSubject& subject);

// Returns the revision.
absl::StatusOr<int64_t> DeleteGenericSubject(Engine& engine, const Caller& caller,
                                             const std::string& gallery_id, RecordNumber subject);

}  // namespace lintel
