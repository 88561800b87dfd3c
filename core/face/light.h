#pragma once

#include <opencv2/core/mat.hpp>

#include <array>

namespace lintel {

// A lower gamma finds only noise.
inline constexpr double kLeastGamma = 0.3;

// The histogram of an 8-bit image, with its channels together.
class Levels {
 public:
  explicit Levels(const cv::Mat& image, int row_step = 1);

  // The level that this share of the values do not exceed.
  int Percentile(double share) const;

 private:
  std::array<int, 256> counts_{};
  int total_ = 0;
};

// The networks learned from well-lit photos, so these lift a dim image, by a gain and then a gamma.
// They never darken.

// Exposes for the part `face`, and lets the rest burn out.
cv::Mat BrightenedFace(const cv::Mat& bgr, const cv::Rect& face);

// Burns out nothing, since the one bright spot in a dark scene may be the face.
cv::Mat BrightenedScene(const cv::Mat& bgr, double least_gamma);

}  // namespace lintel
