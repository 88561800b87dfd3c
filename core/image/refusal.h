#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/types.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace lintel::image {

inline constexpr std::string_view kEndsEarly = "the file ends early";

// A progressive JPEG and a row of HEIC tiles are held whole, at up to two bytes a sample. This
// admits a 50-megapixel photo (8,192 x 6,144) with colour at full resolution.
inline constexpr int64_t kMaxHeldBytes = int64_t{300} << 20;

absl::Status Damaged(std::string_view format, std::string_view cause);
// `what` completes "the image is ...".
absl::Status Unsupported(std::string_view what);
absl::Status TooComplex(std::string_view cause);
// `what` needs more than kMaxHeldBytes.
absl::Status TooMuchToHold(std::string_view what);

// The size that a header claims, if it is within the limits.
absl::StatusOr<cv::Size> CheckedSize(std::string_view format, int64_t width, int64_t height);

// Refuses a large picture in a file far too short to be a photo of that size: 30 bytes of lossless
// WebP can fill 256 MB, and 8 KB of PNG can take seconds.
absl::Status CheckDensity(cv::Size size, size_t file_bytes);

}  // namespace lintel::image
