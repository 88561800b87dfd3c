#pragma once

#include <opencv2/core/mat.hpp>

#include <cstddef>

#include "core/base/types.h"

namespace lintel {

inline constexpr int kGaborSide = 128;
inline constexpr int kGaborStep = 8;
inline constexpr int kGaborGrid = kGaborSide / kGaborStep;
inline constexpr int kGaborScales = 5;
inline constexpr int kGaborOrientations = 8;
inline constexpr size_t kGaborSize = kGaborScales * kGaborOrientations * kGaborGrid * kGaborGrid;

// Magnitudes of the circular convolution of a 128 x 128 image with the wavelets
//
//   psi(z) = exp(-|k|^2 |z|^2 / (2 sigma^2)) (exp(i k.z) - exp(-sigma^2 / 2)),   sigma = 2 pi,
//
// where k has length (pi / 2) / sqrt(2)^v and angle u pi / 8, at pixels 4, 12, ... 124 each way.
// Band 8 v + u holds 16 x 16 values with zero mean and unit variance, or zeros if they are equal.
Template GaborMagnitudes(const cv::Mat1f& image);

}  // namespace lintel
