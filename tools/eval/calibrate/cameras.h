#pragma once

#include <opencv2/core.hpp>

#include <span>

namespace lintel::eval {

// A poor camera, simulated by altering a sound photo. `face` is the face's box in it.
struct Camera {
  const char* name;
  cv::Mat (*alter)(const cv::Mat& bgr, const cv::Rect& face, cv::RNG& random);
  bool held_out;  // No constant is fitted on it.
};

std::span<const Camera> PoorCameras();

// With a mask of a random colour drawn over the nose and mouth.
cv::Mat WithMaskDrawn(const cv::Mat& bgr, const cv::Rect& face, cv::RNG& random);

}  // namespace lintel::eval
