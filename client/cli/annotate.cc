#include "client/cli/annotate.h"

#include <opencv2/imgproc.hpp>
#include <spng.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "core/base/error.h"
#include "core/image/decode.h"
#include "core/sheet/text.h"

namespace lintel::cli {
namespace {

absl::StatusOr<std::string> EncodePng(const cv::Mat& bgr) {
  cv::Mat rgb;
  cv::cvtColor(bgr, rgb, cv::COLOR_BGR2RGB);
  const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> encoder(spng_ctx_new(SPNG_CTX_ENCODER),
                                                                    spng_ctx_free);
  spng_ihdr header{.width = static_cast<uint32_t>(rgb.cols),
                   .height = static_cast<uint32_t>(rgb.rows),
                   .bit_depth = 8,
                   .color_type = SPNG_COLOR_TYPE_TRUECOLOR};
  spng_set_option(encoder.get(), SPNG_ENCODE_TO_BUFFER, 1);
  spng_set_ihdr(encoder.get(), &header);
  int error = spng_encode_image(encoder.get(), rgb.data, rgb.total() * rgb.elemSize(), SPNG_FMT_PNG,
                                SPNG_ENCODE_FINALIZE);
  if (error != 0) return absl::InternalError(spng_strerror(error));
  size_t size = 0;
  const std::unique_ptr<void, decltype(&std::free)> png(
      spng_get_png_buffer(encoder.get(), &size, &error), std::free);
  if (error != 0) return absl::InternalError(spng_strerror(error));
  return std::string(static_cast<const char*>(png.get()), size);
}

// Writes the caption on a band along the bottom, scaled to fit.
void DrawCaption(cv::Mat& picture, const std::string& caption, const cv::Scalar& colour) {
  constexpr int kFont = cv::FONT_HERSHEY_SIMPLEX;
  const cv::Size unit = cv::getTextSize(caption, kFont, 1, 1, nullptr);
  const double scale =
      std::min(0.94 * picture.cols / unit.width, 0.04 * picture.rows / unit.height);
  const int height = cvCeil(scale * unit.height);
  cv::rectangle(picture, cv::Rect(0, picture.rows - 2 * height, picture.cols, 2 * height), colour,
                cv::FILLED);
  cv::putText(picture, caption, {picture.cols / 40, picture.rows - height / 2}, kFont, scale,
              cv::Scalar::all(255), std::max(1, cvRound(2 * scale)), cv::LINE_AA);
}

}  // namespace

absl::StatusOr<std::string> Annotate(std::string_view photo, const v1::Face& face,
                                     const std::string& caption, bool match) {
  ASSIGN_OR_RETURN(Image image, DecodeImage({.bytes = photo}));
  const cv::Scalar colour = match ? cv::Scalar(0, 160, 0) : cv::Scalar(0, 0, 208);
  if (face.has_box()) {
    const v1::Box& box = face.box();
    const double reduction = static_cast<double>(image.bgr.cols) / image.sent_size.width;
    const cv::Rect2d drawn(reduction * box.x(), reduction * box.y(), reduction * box.width(),
                           reduction * box.height());
    cv::rectangle(image.bgr, drawn, colour, std::max(1, image.bgr.cols / 200));
  }
  DrawCaption(image.bgr, ToAscii(caption), colour);
  return EncodePng(image.bgr);
}

}  // namespace lintel::cli
