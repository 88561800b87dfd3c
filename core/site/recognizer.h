#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/model/model.h"
#include "core/model/narrow/calibration.h"
#include "core/reader/model_library.h"
#include "core/site/records.h"

namespace lintel {

// What a gallery's options call for: how its images become templates, and how those are compared.
// The differences between embeddings and hand-made features end here. Thread-safe.
class Recognizer {
 public:
  // FAILED_PRECONDITION if a model is missing, or `recipe` is given and is not the one that it has.
  static absl::StatusOr<Recognizer> For(const ModelLibrary& models, const GalleryOptions& options,
                                        const std::string& recipe = "");

  const Reader& reader() const { return *reader_; }
  const std::string& recipe() const { return recipe_; }
  // From the embedder's manifest.
  const std::string& advice() const { return advice_; }

  std::unique_ptr<Model> MakeModel(const GalleryOptions& options) const;

  // INVALID_ARGUMENT unless the model supports this stranger rate.
  absl::Status CheckRate(double rate) const;
  // Whether that rate, in a gallery of this size, lies beyond what was measured.
  bool Extrapolates(size_t people, double rate) const;

  // The cosine above which two templates show one person. Hand-made features have none: they tell
  // people apart only within a gallery.
  std::optional<double> SamePersonCosine() const;
  // Whether `face` is plainly not the person whose templates are `own`. Always false with hand-made
  // features.
  bool PlainlyDifferent(const Template& face, std::span<const Template> own) const;

 private:
  Recognizer() = default;

  std::shared_ptr<const Reader> reader_;
  std::string recipe_;
  std::optional<Calibration> calibration_;  // Only for embeddings.
  std::string advice_;
};

// The options that a gallery has once it has been upgraded to `embedder`.
GalleryOptions WithEmbedder(GalleryOptions options, const std::string& embedder);

}  // namespace lintel
