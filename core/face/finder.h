#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

#include <functional>
#include <memory>
#include <vector>

#include "core/face/face.h"
#include "core/inference/network.h"

namespace lintel {

// Finds the faces in the foreground of an image, with exact landmarks. Thread-safe.
//
// The detector runs at three fixed sizes, whatever the image's. A larger scan costs more, and runs
// only if the one before was not enough:
//   small   128 x 128. Enough for one person who stands right at the camera.
//   medium  256 x 192. Finds any face that is near the door.
//   large   544 x 544. Finds distant faces.
// Each face that a scan finds is then confirmed in a close-up; see close_up.h.
class FaceFinder {
 public:
  static absl::StatusOr<std::shared_ptr<const FaceFinder>> Load(const Manifest& yunet,
                                                                Networks& networks);

  // Returns false for a face to ignore. A face that is not `confirmed` by a close-up has only a
  // rough box.
  using Filter = std::function<absl::StatusOr<bool>(const Face& face, bool confirmed)>;

  // Largest first. Leaves out the faces that `counts` rejects, and those that are in the background
  // of the rest. Empty if the nearest person's face cannot be confirmed.
  absl::StatusOr<std::vector<Face>> Find(
      const cv::Mat& bgr, const Filter& counts = [](const Face&, bool) { return true; }) const;

 private:
  absl::StatusOr<std::vector<Face>> Scan(const cv::Mat& bgr, const Filter& counts) const;
  // The small scan. Empty unless it finds exactly one face, large and with a high score.
  absl::StatusOr<std::vector<Face>> ScanForOneNearFace(const cv::Mat& bgr,
                                                       const Filter& counts) const;
  // Confirms the candidates in close-ups, from the largest down to the background.
  absl::StatusOr<std::vector<Face>> ConfirmForeground(const cv::Mat& bgr,
                                                      std::vector<Face> candidates,
                                                      const Filter& counts) const;

  std::shared_ptr<const Network> medium_scan_;
  std::shared_ptr<const Network> large_scan_;
  std::shared_ptr<const Network> close_up_;  // Also runs the small scan.
};

}  // namespace lintel
