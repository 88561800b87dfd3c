#pragma once

#include <opencv2/core/mat.hpp>

namespace lintel {

// The level that the given share of an 8-bit image's values do not exceed.
int Percentile(const cv::Mat& image, double share);

// Lifts a dim image, by a gain and then a gamma, until the part `metered` is normally exposed. It
// never darkens. The networks learned from well-lit photos, and this is worth more to them in poor
// light than anything else that was tried.
cv::Mat Brightened(const cv::Mat& bgr, const cv::Rect& metered);

}  // namespace lintel
