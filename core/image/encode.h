#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

#include <string>

namespace lintel {

// `bgr` is CV_8UC3, and `quality` is libjpeg's, 1 to 100. The file has no metadata. Thread-safe.
absl::StatusOr<std::string> EncodeJpeg(const cv::Mat& bgr, int quality = 85);

}  // namespace lintel
