#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

#include <memory>
#include <span>
#include <vector>

#include "core/base/types.h"
#include "core/face/face.h"
#include "core/inference/network.h"

namespace lintel {

// The square `context` times the face's side around it, shrunk and shifted to fit the image.
cv::Rect ContextSquare(const cv::Rect2f& box, double context, cv::Size image);

// Whether a picture's colour follows from its brightness alone: grey, sepia or tinted infrared.
bool IsMonochrome(const cv::Mat& bgr);

// kGreyImage or kTightCrop if the liveness networks' answer would mean nothing, else kNone.
Refusal WhyLivenessCannotBeChecked(const cv::Mat& bgr, const Face& face);

// Tells a live face from a print, in one colour frame. docs/liveness.md has its limits.
// Thread-safe.
class LivenessJudge {
 public:
  static absl::StatusOr<std::shared_ptr<const LivenessJudge>> Load(
      std::span<const Manifest> manifests, Networks& networks);

  absl::StatusOr<bool> IsLive(const cv::Mat& bgr, const Face& face) const;

 private:
  struct View {
    std::shared_ptr<const Network> network;
    double context = 0;
  };
  std::vector<View> views_;
};

}  // namespace lintel
