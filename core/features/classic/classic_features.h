#pragma once

#include <opencv2/core/mat.hpp>

#include <cstddef>
#include <optional>

#include "core/base/types.h"

namespace lintel {

// The LRA paper's features of an aligned face, with zero mean and unit length:
//
//   kPixel  the crop at 64 x 64, row by row
//   kLbp    square roots of the counts in lbp.h, from the crop at 128 x 128
//   kGabor  the magnitudes in gabor.h, from the crop at 128 x 128
//
// The crop is 8-bit grey, of any size. A flat image has no features. Safe on any thread.
std::optional<Template> ClassicFeatures(Features kind, const cv::Mat& grey_crop);

size_t ClassicFeatureSize(Features kind);

// LBP as the paper has it, for evaluation: the counts that an LBP template was made from.
Template PlainLbpCounts(Template lbp);

// Gives the values zero mean and unit length, unless they are all equal.
std::optional<Template> Standardised(Template values);

}  // namespace lintel
