#pragma once

#include <cstddef>
#include <string_view>

namespace lintel {

inline constexpr size_t kMaxImageBytes = size_t{32} << 20;

// kFile is any supported image file, recognised by its bytes. The others are bare 8-bit pixels.
enum class PixelFormat {
  kFile = 0,
  kRgb = 1,
  kGrey = 2,
  kNv12 = 3,
  kBgr = 4,
  kNv21 = 5,
  kI420 = 6,
  kYuyv = 7
};

// An image as a caller sent it. Does not own the bytes.
struct ImageSource {
  std::string_view bytes;
  PixelFormat format = PixelFormat::kFile;
  // For bare pixels only. A stride of 0 means rows without padding.
  int width = 0;
  int height = 0;
  int stride = 0;
};

}  // namespace lintel
