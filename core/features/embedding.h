#pragma once

#include <memory>

#include "core/features/extractor.h"
#include "core/inference/network.h"

namespace lintel {

// A neural network's features, of unit length. All that is particular to the network comes from
// its manifest.
class Embedding final : public Extractor {
 public:
  // `lazy` is as in NetworkOptions.
  static absl::StatusOr<std::shared_ptr<const Embedding>> Load(const Manifest& manifest,
                                                               Networks& networks,
                                                               bool lazy = false);

  cv::Mat Crop(const cv::Mat& bgr, const Landmarks& landmarks) const override;
  absl::StatusOr<std::optional<Template>> Extract(const cv::Mat& crop) const override;
  // If the manifest asks, averages the features with the mirror image's, which evens out pose and
  // side light. Probes skip this, because it doubles the time.
  absl::StatusOr<Template> ForEnrolment(const cv::Mat& crop, Template features) const override;
  size_t Size() const override { return network_->OutputSize(0); }
  std::string Recipe() const override { return recipe_; }

  // The cosine between the face and itself with a mask painted on. If its nose and mouth are hidden
  // already, that changes little, and the cosine is above covered_cosine(). `crop` is from Crop,
  // and `features` are its own.
  absl::StatusOr<double> MaskedCosine(const cv::Mat& crop, const Template& features) const;
  double covered_cosine() const { return covered_cosine_; }

 private:
  std::shared_ptr<const Network> network_;
  Landmarks alignment_;  // In the crop's pixels.
  bool enrol_with_mirror_ = false;
  double covered_cosine_ = 0;
  std::string recipe_;
};

}  // namespace lintel
