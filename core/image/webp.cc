#include <webp/decode.h>

#include "core/base/error.h"
#include "core/image/bytes.h"
#include "core/image/formats.h"
#include "core/image/orientation.h"
#include "core/image/pixels.h"
#include "core/image/refusal.h"

namespace lintel::image {
namespace {

constexpr size_t kRiffHeaderBytes = 8;  // A type, then the length of what follows.
constexpr int kLossyWebp = 1;

absl::Status WebpStatus(VP8StatusCode code) {
  if (code == VP8_STATUS_OK) return absl::OkStatus();
  return Damaged("WebP", code == VP8_STATUS_NOT_ENOUGH_DATA ? kEndsEarly : "its data is invalid");
}

// Finds the chunk even where its writer did not set the header's flag for it.
std::string_view FindWebpExif(std::string_view file) {
  for (size_t at = kRiffHeaderBytes + 4; at + kRiffHeaderBytes <= file.size();) {
    const size_t length = LittleEndian(file, at + 4, 4);
    if (file.substr(at, 4) == "EXIF") return file.substr(at + kRiffHeaderBytes, length);
    at += kRiffHeaderBytes + length + length % 2;
  }
  return {};
}

}  // namespace

absl::StatusOr<Stored> DecodeWebp(std::string_view file) {
  WebPDecoderConfig config;
  LINTEL_CHECK(WebPInitDecoderConfig(&config));
  RETURN_IF_ERROR(WebpStatus(WebPGetFeatures(Unsigned(file), file.size(), &config.input)));
  ASSIGN_OR_RETURN(const cv::Size size,
                   CheckedSize("WebP", config.input.width, config.input.height));
  const size_t length = kRiffHeaderBytes + LittleEndian(file, 4, 4);
  if (length > file.size()) return Damaged("WebP", kEndsEarly);
  file = file.substr(0, length);
  if (config.input.has_animation) return Unsupported("an animated WebP");
  const bool alpha = config.input.has_alpha;
  if (alpha || config.input.format != kLossyWebp) RETURN_IF_ERROR(CheckDensity(size, length));

  // libwebp averages rows down as it decodes them.
  cv::Mat pixels(ReducedSize(size), alpha ? CV_8UC4 : CV_8UC3);
  config.options.use_scaling = pixels.size() != size;
  config.options.scaled_width = pixels.cols;
  config.options.scaled_height = pixels.rows;
  config.output.colorspace = alpha ? MODE_RGBA : MODE_BGR;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {.rgba = pixels.data,
                          .stride = static_cast<int>(pixels.step),
                          .size = pixels.total() * pixels.elemSize()};
  RETURN_IF_ERROR(WebpStatus(WebPDecode(Unsigned(file), file.size(), &config)));
  return Stored{alpha ? ToBgr(pixels) : pixels, size, ExifOrientation(FindWebpExif(file))};
}

}  // namespace lintel::image
