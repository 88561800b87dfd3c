#pragma once

#include <opencv2/core/mat.hpp>

#include <array>

namespace lintel {

// A lower gamma would amplify only noise.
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

// The networks were trained on well-lit photos, so these two brighten a dim image, by a gain and
// then a gamma. They never darken.

// Sets the exposure for the rectangle `face`, and lets the rest clip to white.
cv::Mat BrightenedFace(const cv::Mat& bgr, const cv::Rect& face);

// Keeps the gain low enough not to clip, since the one bright spot in a dark scene may be the face.
cv::Mat BrightenedScene(const cv::Mat& bgr, double least_gamma);

}  // namespace lintel
