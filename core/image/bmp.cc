// Compiled here, not linked, so that stb's other parsers are absent from the program.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_BMP
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_NO_FAILURE_STRINGS
#define STBI_ASSERT(condition) static_cast<void>(0)  // Bad files can reach its assertions.
#include <stb/stb_image.h>

#include <cstdlib>
#include <memory>

#include "core/base/error.h"
#include "core/image/bytes.h"
#include "core/image/formats.h"
#include "core/image/pixels.h"
#include "core/image/refusal.h"

namespace lintel::image {
namespace {

// stb reads zeros past the end of a file, so this checks that every row is there.
absl::StatusOr<cv::Size> CheckBmpHeader(std::string_view file) {
  constexpr uint32_t kOs2HeaderBytes = 12;
  constexpr uint32_t kUncompressed = 0;
  constexpr uint32_t kBitFields = 3;
  const size_t header_bytes = LittleEndian(file, 14, 4);
  const size_t pixels_at = LittleEndian(file, 10, 4);
  if (pixels_at >= file.size()) return Damaged("BMP", kEndsEarly);
  if (pixels_at < 14 + header_bytes) return Damaged("BMP", "its pixels overlap its header");

  const bool os2 = header_bytes == kOs2HeaderBytes;
  const size_t field = os2 ? 2 : 4;
  const int64_t width = LittleEndian(file, 18, field);
  // Negative where rows run from the top down.
  const int64_t height = static_cast<int32_t>(LittleEndian(file, 18 + field, field));
  const int64_t bits = LittleEndian(file, 20 + 2 * field, 2);
  const uint32_t compression = os2 ? kUncompressed : LittleEndian(file, 30, 4);
  ASSIGN_OR_RETURN(const cv::Size size, CheckedSize("BMP", width, std::abs(height)));
  if (compression != kUncompressed && compression != kBitFields) {
    return Unsupported("a compressed BMP");
  }
  // stb misreads the length of its palette.
  if (os2 && bits <= 8) return Unsupported("an OS/2 BMP with a palette");
  if (bits != 1 && bits != 4 && bits != 8 && bits != 16 && bits != 24 && bits != 32) {
    return Damaged("BMP", "its colour depth is invalid");
  }
  const size_t row_bytes = (width * bits + 31) / 32 * 4;
  if (pixels_at + row_bytes * size.height > file.size()) return Damaged("BMP", kEndsEarly);
  return size;
}

}  // namespace

absl::StatusOr<Stored> DecodeBmp(std::string_view file) {
  ASSIGN_OR_RETURN(const cv::Size size, CheckBmpHeader(file));
  cv::Size decoded;
  int channels = 0;
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      stbi_load_from_memory(Unsigned(file), static_cast<int>(file.size()), &decoded.width,
                            &decoded.height, &channels, 0),
      stbi_image_free);
  if (!pixels) return Damaged("BMP", "its header is invalid");
  LINTEL_CHECK(decoded == size);
  return Stored{ToReducedBgr(cv::Mat(size, CV_8UC(channels), pixels.get())), size};
}

}  // namespace lintel::image
