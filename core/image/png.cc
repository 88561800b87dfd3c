#include <spng.h>

#include <memory>

#include "core/base/error.h"
#include "core/image/bytes.h"
#include "core/image/formats.h"
#include "core/image/orientation.h"
#include "core/image/pixels.h"
#include "core/image/refusal.h"

namespace lintel::image {
namespace {

// Text and colour profiles are compressed, and spng unpacks them unasked.
constexpr size_t kMaxPngMetadataBytes = size_t{16} << 20;

absl::Status PngStatus(int error) {
  if (error == SPNG_OK) return absl::OkStatus();
  if (error == SPNG_ECHUNK_LIMITS) return TooComplex("a PNG with too much metadata");
  return Damaged("PNG", spng_strerror(error));
}

// Walks the chunks to the last, which refuses a cut file before any pixel is decoded. Returns the
// EXIF block, wherever it stands, or nothing.
absl::StatusOr<std::string_view> FindPngExif(std::string_view file) {
  constexpr size_t kSignatureBytes = 8;
  constexpr size_t kFrameBytes = 12;  // Length and type before the data, and a CRC after it.
  std::string_view exif;
  for (size_t at = kSignatureBytes; at + kFrameBytes <= file.size();) {
    const size_t length = BigEndian(file, at, 4);
    const std::string_view type = file.substr(at + 4, 4);
    if (type == "IEND") return exif;
    if (type == "eXIf") exif = file.substr(at + 8, length);
    at += kFrameBytes + length;
  }
  return Damaged("PNG", kEndsEarly);
}

}  // namespace

absl::StatusOr<Stored> DecodePng(std::string_view file) {
  const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> owner(spng_ctx_new(0), spng_ctx_free);
  spng_ctx* png = owner.get();
  RETURN_IF_ERROR(PngStatus(spng_set_png_buffer(png, file.data(), file.size())));
  RETURN_IF_ERROR(
      PngStatus(spng_set_chunk_limits(png, kMaxPngMetadataBytes, kMaxPngMetadataBytes)));
  spng_ihdr header{};
  RETURN_IF_ERROR(PngStatus(spng_get_ihdr(png, &header)));
  ASSIGN_OR_RETURN(const cv::Size size, CheckedSize("PNG", header.width, header.height));
  ASSIGN_OR_RETURN(const std::string_view exif, FindPngExif(file));
  RETURN_IF_ERROR(CheckDensity(size, file.size()));
  RETURN_IF_ERROR(PngStatus(spng_decode_image(png, nullptr, 0, SPNG_FMT_RGBA8,
                                              SPNG_DECODE_TRNS | SPNG_DECODE_PROGRESSIVE)));
  Canvas canvas(size);
  cv::Mat row(1, size.width, CV_8UC4);
  spng_row_info position{};
  while (spng_get_row_info(png, &position) != SPNG_EOI) {
    // An interlaced pass writes only its own pixels.
    if (header.interlace_method != SPNG_INTERLACE_NONE) row = cv::Scalar(0, 0, 0, 255);
    const int result = spng_decode_row(png, row.data, row.total() * row.elemSize());
    if (result != SPNG_EOI) RETURN_IF_ERROR(PngStatus(result));
    canvas.AddRow(static_cast<int>(position.row_num), row);
  }
  RETURN_IF_ERROR(PngStatus(spng_decode_chunks(png)));  // Checks the CRC of the last pixels.
  return Stored{canvas.Finish(), size, ExifOrientation(exif)};
}

}  // namespace lintel::image
