#include "core/image/refusal.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/image/decode.h"

namespace lintel::image {

absl::Status Damaged(std::string_view format, std::string_view cause) {
  return InvalidArgument(
      "IMAGE_DAMAGED",
      fmt::format("the {} image is cut short or damaged ({}); send the whole file, or save it anew",
                  format, cause));
}

absl::Status Unsupported(std::string_view what) {
  return InvalidArgument(
      "IMAGE_FORMAT_UNSUPPORTED",
      fmt::format("the image is {}; send the bytes of an ordinary JPEG, PNG, WebP, HEIC, BMP or "
                  "PGM file",
                  what));
}

absl::Status TooComplex(std::string_view cause) {
  return InvalidArgument(
      "IMAGE_TOO_COMPLEX",
      fmt::format("the image would cost too much to decode ({}); save it as an ordinary JPEG",
                  cause));
}

absl::Status TooMuchToHold(std::string_view what) {
  return TooComplex(fmt::format("{} that needs over {} MiB of memory", what, kMaxHeldBytes >> 20));
}

absl::StatusOr<cv::Size> CheckedSize(std::string_view format, int64_t width, int64_t height) {
  if (width < 1 || height < 1) return Damaged(format, "it has no width or no height");
  if (width > kMaxImageSide || height > kMaxImageSide || width * height > kMaxImagePixels) {
    return InvalidArgument(
        "IMAGE_TOO_MANY_PIXELS",
        fmt::format("the image is {} x {} pixels, and the limits are {} a side and {} megapixels; "
                    "scale it down",
                    width, height, kMaxImageSide, kMaxImagePixels / 1'000'000));
  }
  return cv::Size(static_cast<int>(width), static_cast<int>(height));
}

absl::Status CheckDensity(cv::Size size, size_t file_bytes) {
  constexpr size_t kAlwaysAffordable = size_t{4096} * 2160;
  constexpr size_t kMaxPixelsPerByte = 2048;  // A phone's photo has about 10.
  const size_t pixels = size.area();
  if (pixels <= kAlwaysAffordable || pixels <= file_bytes * kMaxPixelsPerByte) {
    return absl::OkStatus();
  }
  return TooComplex(
      fmt::format("{} bytes unpack to {} x {} pixels", file_bytes, size.width, size.height));
}

}  // namespace lintel::image
