#pragma once

#include <opencv2/core/mat.hpp>

#include <cstddef>

#include "core/base/types.h"

namespace lintel {

inline constexpr int kLbpSide = 128;
inline constexpr int kLbpCellSide = 8;
inline constexpr int kLbpCellsAcross = kLbpSide / kLbpCellSide;
inline constexpr int kLbpBins = 59;
inline constexpr size_t kLbpSize = kLbpCellsAcross * kLbpCellsAcross * kLbpBins;

// Uniform local binary patterns of a 128 x 128 image, counted in each 8 x 8 cell, row by row.
//
// Bit k of a pixel's pattern says that the image is at least as bright 2 pixels away at an angle of
// 45 k degrees, clockwise from the right. The 58 patterns with at most two changes of bit around
// the circle have a bin each, in numerical order; all the others share the last.
Template LbpCounts(const cv::Mat1f& image);

}  // namespace lintel
