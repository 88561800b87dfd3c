#include "core/reader/pipeline.h"

#include <fmt/format.h>

#include <chrono>
#include <utility>

#include "core/face/gates.h"
#include "core/image/decode.h"
#include "core/reader/choice.h"

namespace lintel {
namespace {

// Adds its own lifetime to a stage's time.
class StageTimer {
 public:
  explicit StageTimer(std::chrono::nanoseconds& total) : total_(total) {}
  ~StageTimer() { total_ += std::chrono::steady_clock::now() - start_; }

 private:
  std::chrono::nanoseconds& total_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// The mask check costs an embedding. Every enrolment has it, because masked strangers would match a
// masked enrolment. A masked probe is no danger, so a probe has it only if a mask is likely, to
// tell its owner what to do.
bool NeedsMaskCheck(const Quality& quality, Purpose purpose) {
  return purpose == Purpose::kEnroll || (purpose != Purpose::kGeneric && MayBeCovered(quality));
}

// What both readers share: it decodes the image, and clears the features of a refused reading.
class DecodingReader : public Reader {
 public:
  absl::StatusOr<Reading> ReadAt(Doorway* doorway, const ImageSource& source,
                                 Purpose purpose) const final {
    Reading reading;
    Image image;
    {
      const StageTimer timer(reading.times.decode);
      ASSIGN_OR_RETURN(image, DecodeImage(source));
    }
    try {
      ASSIGN_OR_RETURN(reading.refusal, ReadPixels(image, purpose, doorway, reading));
    } catch (const cv::Exception& error) {
      return Error(absl::StatusCode::kInternal, "INFERENCE_FAILED",
                   fmt::format("The image could not be processed: {}. Retry; if it persists, "
                               "check the server's memory.",
                               error.err));
    }
    if (reading.refusal != Refusal::kNone) reading.features.clear();
    return reading;
  }

  size_t TemplateSize() const final { return extractor_->Size(); }

 protected:
  explicit DecodingReader(std::shared_ptr<const Extractor> extractor)
      : extractor_(std::move(extractor)) {}

  // Fills in all of `reading` but the refusal, which it returns.
  virtual absl::StatusOr<Refusal> ReadPixels(const Image& image, Purpose purpose, Doorway* doorway,
                                             Reading& reading) const = 0;

  absl::StatusOr<Refusal> Extract(const cv::Mat& crop, Reading& reading) const {
    ASSIGN_OR_RETURN(std::optional<Template> features, extractor_->Extract(crop));
    if (!features) return Refusal::kFlatImage;
    reading.features = *std::move(features);
    return Refusal::kNone;
  }

  const Extractor& extractor() const { return *extractor_; }

 private:
  const std::shared_ptr<const Extractor> extractor_;
};

class AlignedReader final : public DecodingReader {
 public:
  explicit AlignedReader(std::shared_ptr<const Extractor> extractor)
      : DecodingReader(std::move(extractor)) {}

  std::string Recipe() const override { return extractor().Recipe() + "/aligned"; }

 private:
  absl::StatusOr<Refusal> ReadPixels(const Image& image, Purpose purpose, Doorway* /*doorway*/,
                                     Reading& reading) const override {
    if (purpose == Purpose::kLiveProbe) return Refusal::kTightCrop;
    const StageTimer timer(reading.times.embed);
    return Extract(image.bgr, reading);
  }
};

class PhotoReader final : public DecodingReader {
 public:
  PhotoReader(std::shared_ptr<const Extractor> extractor, PhotoModels models)
      : DecodingReader(std::move(extractor)), models_(std::move(models)) {}

  // Raise the version in "yunet-1" with any change that moves the landmarks.
  std::string Recipe() const override { return extractor().Recipe() + "/yunet-1"; }

 private:
  absl::StatusOr<Refusal> ReadPixels(const Image& image, Purpose purpose, Doorway* doorway,
                                     Reading& reading) const override {
    if (purpose == Purpose::kLiveProbe) RETURN_IF_ERROR(models_.liveness.status());

    std::optional<Face> face;
    Quality quality;
    Refusal refusal = Refusal::kNone;
    {
      const StageTimer timer(reading.times.detect);
      ASSIGN_OR_RETURN(const Choice choice,
                       ChooseFaceToRead(image, purpose, models_, extractor(), doorway));
      if (choice.somebody_too_far) reading.flaw = Refusal::kFaceTooSmall;
      face = choice.face;
      if (!face) return choice.refusal;
      quality = MeasureQuality(image.bgr, *face);
      refusal = NoteQuality(image, *face, quality, purpose, reading);
    }

    // Quality comes first, because "come closer" helps a member where "not live" does not.
    if (refusal == Refusal::kNone && purpose == Purpose::kLiveProbe) {
      ASSIGN_OR_RETURN(refusal, CheckLiveness(image.bgr, *face, quality, reading));
    }
    // A plain mask is as smooth as a drawing. If it is a mask, kCovered is the more helpful reason.
    if (refusal == Refusal::kNotAPhoto && MayBeCovered(quality)) {
      ASSIGN_OR_RETURN(const bool covered, IsCovered(image.bgr, *face, reading));
      if (covered) return Refusal::kCovered;
    }
    // A face that failed liveness is embedded all the same, for Reading::suspect.
    if (refusal != Refusal::kNone && !reading.liveness_checked) return refusal;

    const StageTimer timer(reading.times.embed);
    const cv::Mat crop = extractor().Crop(image.bgr, face->landmarks);
    ASSIGN_OR_RETURN(const Refusal flat, Extract(crop, reading));
    if (refusal != Refusal::kNone) {
      reading.suspect = std::move(reading.features);
      return refusal;
    }
    if (flat != Refusal::kNone) return flat;
    if (NeedsMaskCheck(quality, purpose)) {
      ASSIGN_OR_RETURN(const bool covered, IsCovered(image.bgr, *face, reading));
      if (covered) return Refusal::kCovered;
    }
    RETURN_IF_ERROR(AddEnrolmentFeatures(crop, purpose, reading));
    return Refusal::kNone;
  }

  absl::StatusOr<Refusal> CheckLiveness(const cv::Mat& bgr, const Face& face,
                                        const Quality& quality, Reading& reading) const {
    const StageTimer timer(reading.times.liveness);
    ASSIGN_OR_RETURN(const Liveness liveness, (*models_.liveness)->Check(bgr, face, quality));
    reading.liveness_checked = liveness.checked;
    reading.live = liveness.refusal == Refusal::kNone;
    reading.surely_live = liveness.sure;
    return liveness.refusal;
  }

  // An enrolment's features become the template to store. Calibration wants that template beside
  // a probe's features, so that one reading serves as both.
  absl::Status AddEnrolmentFeatures(const cv::Mat& crop, Purpose purpose, Reading& reading) const {
    if (models_.calibrating) {
      if (purpose == Purpose::kProbe && reading.flaw == Refusal::kNone) {
        ASSIGN_OR_RETURN(reading.as_enrolled, extractor().ForEnrolment(crop, reading.features));
      }
    } else if (purpose == Purpose::kEnroll) {
      ASSIGN_OR_RETURN(reading.features, extractor().ForEnrolment(crop, reading.features));
    }
    return absl::OkStatus();
  }

  // Also sets the reading's `masked_cosine`.
  absl::StatusOr<bool> IsCovered(const cv::Mat& bgr, const Face& face, Reading& reading) const {
    const Embedding* embedder = models_.mask_embedder.get();
    if (embedder == nullptr) return false;
    const cv::Mat crop = embedder->Crop(bgr, face.landmarks);
    std::optional<Template> embedding = reading.features;
    if (embedder != &extractor() || reading.features.empty()) {
      ASSIGN_OR_RETURN(embedding, embedder->Extract(crop));
    }
    if (!embedding) return false;
    ASSIGN_OR_RETURN(const double cosine, embedder->MaskedCosine(crop, *embedding));
    reading.masked_cosine = cosine;
    return !models_.calibrating && cosine > embedder->covered_cosine();
  }

  const PhotoModels models_;
};

}  // namespace

std::shared_ptr<const Reader> MakeAlignedReader(std::shared_ptr<const Extractor> extractor) {
  return std::make_shared<AlignedReader>(std::move(extractor));
}

std::shared_ptr<const Reader> MakePhotoReader(std::shared_ptr<const Extractor> extractor,
                                              PhotoModels models) {
  return std::make_shared<PhotoReader>(std::move(extractor), std::move(models));
}

}  // namespace lintel
