#include "core/features/embedding.h"

#include <opencv2/core.hpp>

#include <algorithm>

#include "core/base/error.h"
#include "core/face/align.h"
#include "core/face/light.h"

namespace lintel {
namespace {

// In grey levels. A network gives an answer for a blank picture too, and the same one for all.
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

}  // namespace

absl::StatusOr<std::shared_ptr<const Embedding>> Embedding::Load(const Manifest& manifest,
                                                                 int callers) {
  auto embedding = std::make_shared<Embedding>();
  const int side = manifest.input.side;
  ASSIGN_OR_RETURN(embedding->network_,
                   Network::Load(manifest, {.input_size = {side, side}, .callers = callers}));
  std::ranges::transform(manifest.alignment, embedding->alignment_.begin(), [&](const auto& point) {
    return cv::Point2f(point[0] * side, point[1] * side);
  });
  embedding->recipe_ = "embedding-1:" + Fingerprint(manifest);
  return embedding;
}

cv::Mat Embedding::Crop(const cv::Mat& bgr, const Landmarks& landmarks) const {
  // Black beyond the image's edge: the network takes repeated or mirrored pixels for features.
  const cv::Size size = network_->InputSize();
  const cv::Mat crop = Warp(bgr, FitSimilarity(landmarks, alignment_), size, cv::BORDER_CONSTANT);
  return Brightened(crop, InnerFace(alignment_, size));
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

}  // namespace lintel
