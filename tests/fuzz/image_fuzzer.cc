#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/base/error.h"
#include "core/image/decode.h"

// An input is a file. One that starts with 'r' is instead a format, width, height and stride of
// one byte each, and then bare pixels.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  lintel::ImageSource source{.bytes = {reinterpret_cast<const char*>(data), size}};
  if (size >= 5 && data[0] == 'r') {
    source = {.bytes = source.bytes.substr(5),
              .format = static_cast<lintel::PixelFormat>(data[1] % 9),
              .width = data[2] - 1,
              .height = data[3] - 1,
              .stride = data[4] - 1};
  }
  const absl::StatusOr<lintel::Image> image = lintel::DecodeImage(source);
  if (!image.ok()) {
    LINTEL_CHECK(absl::IsInvalidArgument(image.status()));
    LINTEL_CHECK(lintel::ReasonOf(image.status()).starts_with("IMAGE_"));
    return 0;
  }
  const cv::Mat& bgr = image->bgr;
  LINTEL_CHECK(bgr.type() == CV_8UC3 && !bgr.empty() && std::max(bgr.cols, bgr.rows) <= 2560);
  LINTEL_CHECK(bgr.cols <= image->sent_size.width && bgr.rows <= image->sent_size.height);
  LINTEL_CHECK(image->sent_size.area() <= lintel::kMaxImagePixels);
  return 0;
}
