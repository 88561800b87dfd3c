#include "core/site/recognizer.h"

#include <fmt/core.h>

#include "core/model/narrow/narrow_lra.h"
#include "core/model/quad_tree/random_quad_tree.h"
#include "core/model/wide/wide_lra.h"

namespace lintel {

absl::StatusOr<Recognizer> Recognizer::For(const ModelLibrary& models,
                                           const GalleryOptions& options,
                                           const std::string& recipe) {
  Recognizer made;
  ASSIGN_OR_RETURN(made.reader_,
                   models.MakeReader({options.features, options.input, options.embedder}));
  made.recipe_ = made.reader_->Recipe();
  if (!recipe.empty() && recipe != made.recipe_) {
    return FailedPrecondition(
        "MODEL_CHANGED",
        fmt::format(
            "The gallery's templates were made with {}, but the installed model is {}. Put "
            "the old model back, or run `lintel gallery upgrade` and enrol the photos again.",
            recipe, made.recipe_));
  }
  if (options.features == Features::kEmbedding) {
    ASSIGN_OR_RETURN(const Manifest manifest, models.EmbedderManifest(options.embedder));
    ASSIGN_OR_RETURN(made.calibration_, Calibration::From(manifest.calibration));
    made.advice_ = manifest.advice;
  }
  return made;
}

std::unique_ptr<Model> Recognizer::MakeModel(const GalleryOptions& options) const {
  if (options.method == Method::kRandomQuadTree) return MakeRandomQuadTree(options.quad_tree);
  const size_t size = reader_->TemplateSize();
  return calibration_ ? MakeNarrowLra(size, *calibration_) : MakeWideLra(size);
}

absl::Status Recognizer::CheckRate(double rate) const {
  const double least = calibration_ ? calibration_->min_rate : kWideMinRate;
  const double most = calibration_ ? calibration_->max_rate : kWideMaxRate;
  if (rate >= least && rate <= most) return absl::OkStatus();
  return InvalidArgument(
      "RATE_UNSUPPORTED",
      fmt::format("max_false_accept_rate is {}, which this gallery's model cannot "
                  "support. Choose from {} to {}.",
                  rate, least, most));
}

bool Recognizer::Extrapolates(size_t people, double rate) const {
  return !calibration_ || calibration_->Extrapolates(people, rate);
}

std::optional<double> Recognizer::SamePersonCosine() const {
  return calibration_ ? std::optional(calibration_->lone_threshold) : std::nullopt;
}

bool Recognizer::PlainlyDifferent(const Template& face, std::span<const Template> own) const {
  return calibration_ && calibration_->PlainlyDifferent(face, own);
}

GalleryOptions WithEmbedder(GalleryOptions options, const std::string& embedder) {
  options.features = Features::kEmbedding;
  options.method = Method::kLra;
  options.embedder = embedder;
  options.quad_tree = {};
  return options;
}

}  // namespace lintel
