#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/site/engine.h"

namespace lintel {

// The options that affect neither templates nor the model. Each that is set replaces the gallery's.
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

// Within a write.
absl::Status SaveGallery(Edit& edit, RecordNumber number, const GalleryRecord& record);
absl::Status UpdateGallery(Edit& edit, const Gallery& gallery, const GalleryUpdate& update);
absl::Status EraseGallery(Edit& edit, const Gallery& gallery);

// Call it first in a write that stores templates of `recipes`, with a net gain of `growth` photos.
// Checks that the gallery needs exactly these recipes, and has room. The first such write fixes the
// gallery's recipe.
absl::Status AdmitTemplates(Edit& edit, const Gallery& gallery,
                            const std::set<std::string>& recipes, size_t growth);

// Whether the gallery's stranger rate, at its present size, lies beyond what was measured.
bool RateIsExtrapolated(const Gallery& gallery);
std::string Describe(const Gallery& gallery);

}  // namespace lintel
