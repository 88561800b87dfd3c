#pragma once

#include <string>
#include <vector>

#include "core/engine/engine.h"

namespace lintel {

struct GenericAdded {
  int64_t revision = 0;
  Number subject = 0;
};

// `images` has a template or an error for each image sent. Those of another person than most show
// become errors too.
void SkipOtherPeople(const Equipment& equipment, std::vector<absl::StatusOr<Template>>& images);

// Learns from the images that have a template. `recipe` is that of the reader that made them.
absl::StatusOr<GenericAdded> AddGeneric(Engine& engine, const Caller& caller,
                                        const std::string& gallery_id, const std::string& recipe,
                                        const std::vector<absl::StatusOr<Template>>& images);

// Returns the revision.
absl::StatusOr<int64_t> DeleteGenericSubject(Engine& engine, const Caller& caller,
                                             const std::string& gallery_id, Number subject);

}  // namespace lintel
