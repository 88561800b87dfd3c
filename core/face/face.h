#pragma once

#include <opencv2/core/types.hpp>

#include <array>
#include <cmath>

namespace lintel {

// Left and right are the viewer's, with the face upright.
enum Landmark { kLeftEye, kRightEye, kNose, kLeftMouth, kRightMouth };
using Landmarks = std::array<cv::Point2f, 5>;

struct Face {
  cv::Rect2f box;  // May reach past the image's edge.
  Landmarks landmarks;
  float score = 0;  // The detector's confidence, 0 to 1.
};

// The side of the square with the same area.
inline float SideOf(const cv::Rect2f& box) { return std::sqrt(box.area()); }

inline cv::Point2f CentreOf(const cv::Rect2f& box) { return (box.tl() + box.br()) / 2; }

inline cv::Rect2f BoxAround(cv::Point2f centre, cv::Size2f size) {
  return {centre - cv::Point2f(size) / 2, size};
}

inline cv::Rect2f VisiblePart(const cv::Rect2f& box, cv::Size image) {
  return box & cv::Rect2f({}, image);
}

}  // namespace lintel
