#include "core/image/decode.h"

#include <fmt/core.h>

#include <array>
#include <exception>
#include <string_view>
#include <utility>

#include "core/base/error.h"
#include "core/image/bytes.h"
#include "core/image/formats.h"
#include "core/image/orientation.h"
#include "core/image/refusal.h"

namespace lintel {
namespace image {
namespace {

// Names what people send by mistake.
std::string_view DescribeUnknown(std::string_view file) {
  using std::string_view_literals::operator""sv;
  constexpr std::string_view kBase64 = "base64 text, which must be decoded first";
  constexpr std::string_view kAddress = "a web address, which the server does not fetch";
  constexpr auto kStarts = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"GIF8", "a GIF"},
      {"II*\0"sv, "a TIFF or a camera's raw file"},
      {"MM\0*"sv, "a TIFF or a camera's raw file"},
      {"%PDF", "a PDF"},
      {"\0\0\0\fjP  "sv, "a JPEG 2000"},
      {"\0\0\0\fJXL "sv, "a JPEG XL"},
      {"\xFF\x0A", "a JPEG XL"},
      {"PK\3\4", "a ZIP archive or an office document"},
      {"<", "HTML, SVG or other markup"},
      {"data:", kBase64},
      {"/9j/", kBase64},
      {"iVBOR", kBase64},
      {"UklGR", kBase64},
      {"http://", kAddress},
      {"https://", kAddress},
  });
  for (const auto& [start, description] : kStarts) {
    if (file.starts_with(start)) return description;
  }
  if (Slice(file, 4, 7) == "ftypavi") return "an AVIF";
  if (Slice(file, 4, 4) == "ftyp") return "a video, or another file of the MP4 family";
  return "in no known format";
}

bool IsHeic(std::string_view file) {
  const std::string_view brand = Slice(file, 8, 4);
  return Slice(file, 4, 4) == "ftyp" && (brand.starts_with("hei") || brand.starts_with("hev") ||
                                         brand.starts_with("mif") || brand == "msf1");
}

absl::StatusOr<Stored> DecodeFile(std::string_view file) {
  if (file.starts_with("\xFF\xD8\xFF")) return DecodeJpeg(file);
  if (file.starts_with("\x89PNG")) return DecodePng(file);
  if (file.starts_with("RIFF") && Slice(file, 8, 4) == "WEBP") return DecodeWebp(file);
  if (IsHeic(file)) return DecodeHeic(file);
  if (file.starts_with("BM")) return DecodeBmp(file);
  for (const std::string_view start : {"P2", "P3", "P5", "P6"}) {
    if (file.starts_with(start)) return DecodePgm(file);
  }
  return Unsupported(DescribeUnknown(file));
}

}  // namespace
}  // namespace image

absl::StatusOr<Image> DecodeImage(const ImageSource& source) {
  if (source.bytes.empty()) {
    return InvalidArgument("IMAGE_EMPTY", "the image has no bytes; send a photo");
  }
  if (source.bytes.size() > kMaxImageBytes) {
    return InvalidArgument(
        "IMAGE_TOO_LARGE",
        fmt::format("the image has {} bytes and the limit is {} MiB; scale it down or send a JPEG",
                    source.bytes.size(), kMaxImageBytes >> 20));
  }
  try {
    ASSIGN_OR_RETURN(image::Stored stored, source.format == PixelFormat::kFile
                                               ? image::DecodeFile(source.bytes)
                                               : image::DecodeRaw(source));
    if (image::SwapsSides(stored.orientation)) std::swap(stored.size.width, stored.size.height);
    return Image{image::TurnUpright(std::move(stored.bgr), stored.orientation), stored.size};
  } catch (const std::exception& error) {
    // OpenCV and libde265 throw when they cannot allocate.
    return ResourceExhausted(
        "IMAGE_DECODER_FAILED",
        fmt::format("the decoder failed ({}); try again, or send a smaller JPEG", error.what()));
  }
}

}  // namespace lintel
