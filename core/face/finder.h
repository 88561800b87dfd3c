#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

#include <memory>
#include <vector>

#include "core/face/face.h"
#include "core/inference/network.h"

namespace lintel {

// Finds the faces in the foreground of an image, with exact landmarks. Thread-safe.
//
// The detector runs at three fixed sizes, whatever the image's:
//   close-up  each face in the foreground; see close_up.h. Before that, the whole image, which at
//             this size shows only somebody who stands right at the camera.
//   glance    the whole image, larger, if nobody does. It sees any face that is near the door.
//   search    the whole image, larger still, only if the glance saw no near face.
class FaceFinder {
 public:
  static absl::StatusOr<std::shared_ptr<const FaceFinder>> Load(const Manifest& yunet,
                                                                Networks& networks);

  // Largest first. Faces in the background are left out.
  absl::StatusOr<std::vector<Face>> Find(const cv::Mat& bgr) const;

 private:
  absl::StatusOr<std::vector<Face>> Scan(const cv::Mat& bgr) const;
  // Empty unless the image shows one face, large and beyond doubt.
  absl::StatusOr<std::vector<Face>> ScanForLargeFaces(const cv::Mat& bgr) const;
  absl::StatusOr<std::vector<Face>> Examine(const cv::Mat& bgr, std::vector<Face> candidates) const;

  std::shared_ptr<const Network> glance_;
  std::shared_ptr<const Network> search_;
  std::shared_ptr<const Network> close_up_;
};

}  // namespace lintel
