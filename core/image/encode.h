#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

#include <string>

namespace lintel {

// `bgr` is CV_8UC3. The file has the pixels and nothing else. Thread-safe.
absl::StatusOr<std::string> EncodeJpeg(const cv::Mat& bgr);

}  // namespace lintel
