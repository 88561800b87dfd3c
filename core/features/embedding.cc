#include "core/features/embedding.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "core/base/error.h"
#include "core/face/align.h"
#include "core/face/light.h"

namespace lintel {
namespace {

// In grey levels. A flatter crop is refused, because all blank pictures get the same embedding and
// would match each other.
constexpr double kLeastCropDeviation = 1;

bool IsFlat(const cv::Mat& crop) {
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(crop, mean, deviation);
  return std::max({deviation[0], deviation[1], deviation[2]}) < kLeastCropDeviation;
}

// From the brows to the lower lip, and from cheek to cheek.
cv::Rect InnerFace(const Landmarks& at, cv::Size crop) {
  const float eyes = at[kRightEye].x - at[kLeftEye].x;
  const cv::Point2f margin(0.22F * eyes, 0.28F * eyes);
  return VisiblePart(
      {at[kLeftEye] - margin, cv::Point2f(at[kRightEye].x, at[kRightMouth].y) + margin}, crop);
}

// Paints a mask over the nose and mouth, in their own median colour, so that a face which already
// wears a mask of any colour hardly changes.
cv::Mat WithMaskPainted(const cv::Mat& crop, const Landmarks& at) {
  // The shapes are in eye distances from the point between the eyes.
  const Similarity place = FitSimilarity(FrontalLandmarks({}, 1), at);
  std::vector<cv::Point> outline;
  for (const cv::Point2f corner : {cv::Point2f(0, 0.32F),
                                   {0.81F, 0.53F},
                                   {0.68F, 1.13F},
                                   {0.34F, 1.47F},
                                   {-0.34F, 1.47F},
                                   {-0.68F, 1.13F},
                                   {-0.81F, 0.53F}}) {
    outline.push_back(place(corner));
  }
  const std::array<cv::Point, 2> lips = {place({-0.43F, 0.53F}), place({0.43F, 1.21F})};
  std::array<cv::Mat, 3> planes;
  cv::split(crop(cv::boundingRect(lips) & cv::Rect({}, crop.size())), planes.data());

  cv::Mat painted = crop.clone();
  cv::fillConvexPoly(
      painted, outline,
      cv::Scalar(Levels(planes[0]).Percentile(0.5), Levels(planes[1]).Percentile(0.5),
                 Levels(planes[2]).Percentile(0.5)));
  return painted;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Embedding>> Embedding::Load(const Manifest& manifest,
                                                                 Networks& networks, bool lazy) {
  auto embedding = std::make_shared<Embedding>();
  const int side = manifest.input.side;
  ASSIGN_OR_RETURN(const Networks::List loaded,
                   networks.Load(manifest, {{.input_size = {side, side}, .lazy = lazy}}));
  embedding->network_ = loaded[0];
  std::ranges::transform(manifest.alignment, embedding->alignment_.begin(), [&](const auto& point) {
    return cv::Point2f(point[0] * side, point[1] * side);
  });
  embedding->enrol_with_mirror_ = manifest.enrol_with_mirror;
  embedding->covered_cosine_ = manifest.covered_cosine;
  embedding->recipe_ = "embedding-1:" + Fingerprint(manifest);
  return embedding;
}

cv::Mat Embedding::Crop(const cv::Mat& bgr, const Landmarks& landmarks) const {
  // Black beyond the image's edge: the network takes repeated or mirrored pixels for features.
  const cv::Size size = network_->InputSize();
  const cv::Mat crop = Warp(bgr, FitSimilarity(landmarks, alignment_), size, cv::BORDER_CONSTANT);
  return BrightenedFace(crop, InnerFace(alignment_, size));
}

absl::StatusOr<std::optional<Template>> Embedding::Extract(const cv::Mat& crop) const {
  const cv::Mat input = Resized(crop, network_->InputSize());
  if (IsFlat(input)) return std::nullopt;
  ASSIGN_OR_RETURN(Network::Outputs outputs, network_->Run(input));
  Template& features = outputs[0];
  const double length = cv::norm(features);
  if (length == 0) return std::nullopt;
  for (float& value : features) value = static_cast<float>(value / length);
  return std::move(features);
}

absl::StatusOr<Template> Embedding::ForEnrolment(const cv::Mat& crop, Template features) const {
  if (!enrol_with_mirror_) return features;
  cv::Mat flipped;
  cv::flip(crop, flipped, 1);
  ASSIGN_OR_RETURN(const std::optional<Template> mirrored, Extract(flipped));
  if (!mirrored) return features;
  cv::add(features, *mirrored, features);
  cv::normalize(features, features);
  return features;
}

absl::StatusOr<double> Embedding::MaskedCosine(const cv::Mat& crop,
                                               const Template& features) const {
  ASSIGN_OR_RETURN(const std::optional<Template> painted,
                   Extract(WithMaskPainted(crop, alignment_)));
  return painted ? std::inner_product(features.begin(), features.end(), painted->begin(), 0.0) : 0;
}

}  // namespace lintel
