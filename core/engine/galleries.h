#pragma once

#include <functional>
#include <string>

#include "core/engine/engine.h"

namespace lintel {

// Makes the gallery "default" on the first start, even if its model is missing.
absl::Status EnsureDefaultGallery(Engine& engine);

// These return the revision.
absl::StatusOr<int64_t> CreateGallery(Engine& engine, const Caller& caller, const std::string& id,
                                      const GalleryOptions& options);
// `update` may change only the options that do not shape templates or the model.
absl::StatusOr<int64_t> UpdateGallery(Engine& engine, const Caller& caller, const std::string& id,
                                      const std::function<absl::Status(GalleryOptions&)>& update);
absl::StatusOr<int64_t> DeleteGallery(Engine& engine, const Caller& caller, const std::string& id,
                                      bool force);
absl::StatusOr<int64_t> SwapGalleries(Engine& engine, const Caller& caller, const std::string& id,
                                      const std::string& other_id);

// The first step of a write that stores templates made by `recipe`, `growth` more than it removes.
// The first such write ties the gallery to that recipe.
absl::Status AdmitTemplates(Edit& edit, const Gallery& gallery, const std::string& recipe,
                            size_t growth);

// Whether the gallery's stranger rate, at its present size, lies beyond what was measured.
bool RateIsExtrapolated(const Gallery& gallery);
std::string Describe(const Gallery& gallery);

}  // namespace lintel
