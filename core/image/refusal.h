#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/types.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace lintel::image {

inline constexpr std::string_view kEndsEarly = "the file ends early";

absl::Status Damaged(std::string_view format, std::string_view cause);
// `what` completes "the image is ...".
absl::Status Unsupported(std::string_view what);
absl::Status TooComplex(std::string_view cause);

// The size that a header claims, if it is within the limits.
absl::StatusOr<cv::Size> CheckedSize(std::string_view format, int64_t width, int64_t height);

// Refuses a large picture in a file far too short to be a photo of that size: 30 bytes of lossless
// WebP can fill 256 MB, and 8 KB of PNG can take seconds.
absl::Status CheckDensity(cv::Size size, size_t file_bytes);

}  // namespace lintel::image
