#include <fmt/core.h>
#include <opencv2/imgproc.hpp>

#include <cstdint>

#include "core/base/error.h"
#include "core/image/formats.h"
#include "core/image/pixels.h"
#include "core/image/refusal.h"

namespace lintel::image {
namespace {

absl::Status BadLayout(const ImageSource& source, std::string_view rule) {
  return InvalidArgument(
      "IMAGE_LAYOUT_INVALID",
      fmt::format("the raw image is {} x {} with stride {} and has {} bytes, "
                  "but {}; correct its format, width, height or stride",
                  source.width, source.height, source.stride, source.bytes.size(), rule));
}

}  // namespace

absl::StatusOr<Stored> DecodeRaw(const ImageSource& source) {
  const bool rgb = source.format == PixelFormat::kRgb;
  const bool nv12 = source.format == PixelFormat::kNv12;
  if (!rgb && !nv12 && source.format != PixelFormat::kGrey) {
    return BadLayout(source, "its pixel format is not RGB, grey or NV12");
  }
  if (source.width < 1 || source.height < 1) return BadLayout(source, "each side must be positive");
  ASSIGN_OR_RETURN(const cv::Size size, CheckedSize("raw", source.width, source.height));
  if (nv12 && (size.width % 2 != 0 || size.height % 2 != 0)) {
    return BadLayout(source, "each side of NV12 must be even");
  }

  const int channels = rgb ? 3 : 1;
  const int rows = nv12 ? size.height * 3 / 2 : size.height;
  const int64_t row_bytes = size.width * channels;
  const int64_t stride = source.stride == 0 ? row_bytes : source.stride;
  if (stride < row_bytes) return BadLayout(source, fmt::format("a row needs {}", row_bytes));
  // The last row may lack its padding. Bytes to spare mean that the layout is not the stated one.
  const int64_t missing = stride * rows - std::ssize(source.bytes);
  if (missing < 0 || missing > stride - row_bytes) {
    return BadLayout(source, fmt::format("that layout takes {}", stride * rows));
  }

  // cv::Mat has no read-only form.
  const cv::Mat pixels(rows, size.width, CV_8UC(channels), const_cast<char*>(source.bytes.data()),
                       stride);
  if (!nv12) return Stored{ToReducedBgr(pixels), size};
  cv::Mat bgr;
  cv::cvtColor(pixels, bgr, cv::COLOR_YUV2BGR_NV12);
  return Stored{Shrink(bgr, ReducedSize(size)), size};
}

}  // namespace lintel::image
