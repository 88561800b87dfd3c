#pragma once

#include <opencv2/core/mat.hpp>

#include <string_view>

namespace lintel::image {

inline constexpr std::string_view kExifPrefix("Exif\0\0", 6);

// The orientation, 1 to 8, in an EXIF block with or without its prefix. A block that is damaged or
// does not say gives 1, as in a photo viewer.
int ExifOrientation(std::string_view exif);

inline bool SwapsSides(int orientation) { return orientation >= 5; }

// May reuse and overwrite the pixels of `stored`.
cv::Mat TurnUpright(cv::Mat stored, int orientation);

}  // namespace lintel::image
