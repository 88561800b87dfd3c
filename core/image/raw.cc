#include <fmt/core.h>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "core/base/error.h"
#include "core/image/formats.h"
#include "core/image/pixels.h"
#include "core/image/refusal.h"

namespace lintel::image {
namespace {

// How a pixel format lies in memory.
struct RawLayout {
  PixelFormat format;
  int bytes_per_pixel;
  // The pixels that share one colour sample. If it spans two rows, the colour follows the Y plane.
  cv::Size colour_block = {1, 1};
  std::optional<cv::ColorConversionCodes> to_bgr = {};  // For the YUV formats.
};

const RawLayout* LayoutOf(PixelFormat format) {
  static const std::array<RawLayout, 7> layouts = {{
      {PixelFormat::kRgb, 3},
      {PixelFormat::kGrey, 1},
      {PixelFormat::kBgr, 3},
      {PixelFormat::kNv12, 1, {2, 2}, cv::COLOR_YUV2BGR_NV12},
      {PixelFormat::kNv21, 1, {2, 2}, cv::COLOR_YUV2BGR_NV21},
      {PixelFormat::kI420, 1, {2, 2}, cv::COLOR_YUV2BGR_I420},
      {PixelFormat::kYuyv, 2, {2, 1}, cv::COLOR_YUV2BGR_YUYV},
  }};
  const auto* found = std::ranges::find(layouts, format, &RawLayout::format);
  return found != layouts.end() ? found : nullptr;
}

absl::Status BadLayout(const ImageSource& source, std::string_view rule) {
  return InvalidArgument(
      "IMAGE_LAYOUT_INVALID",
      fmt::format("the raw image is {} x {} with stride {} and has {} bytes, "
                  "but {}; correct its format, width, height or stride",
                  source.width, source.height, source.stride, source.bytes.size(), rule));
}

// I420's colour rows are each padded to half the stride. OpenCV wants them without padding.
cv::Mat UnpaddedI420(const cv::Mat& padded, cv::Size size) {
  cv::Mat planes(padded.size(), CV_8UC1);
  padded.rowRange(0, size.height).copyTo(planes.rowRange(0, size.height));
  const cv::Size colour(size.width / 2, size.height);
  cv::Mat(colour, CV_8UC1, padded.data + size.height * padded.step, padded.step / 2)
      .copyTo(cv::Mat(colour, CV_8UC1, planes.ptr(size.height)));
  return planes;
}

}  // namespace

absl::StatusOr<Stored> DecodeRaw(const ImageSource& source) {
  if (LayoutOf(source.format) == nullptr) return BadLayout(source, "its pixel format is unknown");
  const RawLayout& layout = *LayoutOf(source.format);
  const bool i420 = source.format == PixelFormat::kI420;
  if (source.width < 1 || source.height < 1) return BadLayout(source, "each side must be positive");
  ASSIGN_OR_RETURN(const cv::Size size, CheckedSize("raw", source.width, source.height));
  if (size.width % layout.colour_block.width != 0) {
    return BadLayout(source, "the width of this format must be even");
  }
  if (size.height % layout.colour_block.height != 0) {
    return BadLayout(source, "the height of this format must be even");
  }

  const int rows = layout.colour_block.height == 2 ? size.height * 3 / 2 : size.height;
  const int64_t row_bytes = size.width * layout.bytes_per_pixel;
  const int64_t stride = source.stride == 0 ? row_bytes : source.stride;
  if (stride < row_bytes) return BadLayout(source, fmt::format("a row needs {}", row_bytes));
  if (i420 && stride % 2 != 0) return BadLayout(source, "the stride of I420 must be even");
  // The last row may lack its padding. Extra bytes mean that the stated layout is wrong.
  const int64_t missing = stride * rows - std::ssize(source.bytes);
  if (missing < 0 || missing > (stride - row_bytes) / (i420 ? 2 : 1)) {
    return BadLayout(source, fmt::format("that layout takes {}", stride * rows));
  }

  // cv::Mat has no read-only form.
  const cv::Mat pixels(rows, size.width, CV_8UC(layout.bytes_per_pixel),
                       const_cast<char*>(source.bytes.data()), stride);
  if (source.format == PixelFormat::kBgr)
    return Stored{Shrink(pixels.clone(), ReducedSize(size)), size};
  if (!layout.to_bgr) return Stored{ToReducedBgr(pixels), size};
  cv::Mat bgr;
  cv::cvtColor(i420 ? UnpaddedI420(pixels, size) : pixels, bgr, *layout.to_bgr);
  return Stored{Shrink(bgr, ReducedSize(size)), size};
}

}  // namespace lintel::image
