#pragma once

#include <optional>
#include <string>

#include "core/engine/engine.h"

namespace lintel {

// The options that shape neither templates nor the model. Each that is set replaces the gallery's.
struct GalleryUpdate {
  std::optional<bool> liveness_required;
  std::optional<double> max_false_accept_rate;
  std::optional<std::optional<Duration>> erase_expired_after;
};

// Makes the gallery "default" on the first start, even if its model is missing.
absl::Status EnsureDefaultGallery(Engine& engine);

// These return the revision.
absl::StatusOr<int64_t> CreateGallery(Engine& engine, const Caller& caller, const std::string& id,
                                      const GalleryOptions& options);
absl::StatusOr<int64_t> UpdateGallery(Engine& engine, const Caller& caller, const std::string& id,
                                      const GalleryUpdate& update);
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
