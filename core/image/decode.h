#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

#include <cstdint>

#include "core/image/image_source.h"

namespace lintel {

// Admits a 64-megapixel phone photo (9,248 x 6,936).
inline constexpr int64_t kMaxImagePixels = int64_t{1} << 26;
inline constexpr int kMaxImageSide = 16384;

struct Image {
  // CV_8UC3, upright, owning its pixels. A picture with a side over 2,560 is reduced until its
  // longer side is 1,920 to 2,560, to the same size in every format.
  cv::Mat bgr;
  // The upright size before any reduction. Coordinates given to a caller refer to this.
  cv::Size sent_size;
};

// Decodes untrusted bytes: a JPEG, PNG, WebP, HEIC, BMP or PGM file, or bare pixels. Bad input is
// INVALID_ARGUMENT, with a reason that docs/images.md lists. Thread-safe.
absl::StatusOr<Image> DecodeImage(const ImageSource& source);

}  // namespace lintel
