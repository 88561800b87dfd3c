#include <absl/strings/ascii.h>

#include <charconv>
#include <cstdint>
#include <optional>

#include "core/base/error.h"
#include "core/image/bytes.h"
#include "core/image/formats.h"
#include "core/image/pixels.h"
#include "core/image/refusal.h"

// stb_image is not used: it ignores the header's maximum value, and cannot read the text formats.
namespace lintel::image {
namespace {

// Takes the next decimal number off `text`, after any white space and comments.
std::optional<uint32_t> TakeDecimal(std::string_view& text) {
  while (!text.empty() && (text[0] == '#' || absl::ascii_isspace(text[0]))) {
    text = Slice(text, text[0] == '#' ? text.find_first_of("\r\n") : 1);
  }
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  // With nothing after it, a number may have lost digits.
  if (text.empty()) return std::nullopt;
  return value;
}

uint32_t TakeBinary(std::string_view& bytes, size_t count) {
  const uint32_t value = BigEndian(bytes, 0, count);
  bytes.remove_prefix(count);
  return value;
}

}  // namespace

// P2 and P5 are grey; P3 and P6 are PPM, the same in colour. P2 and P3 spell their samples out.
absl::StatusOr<Stored> DecodePgm(std::string_view file) {
  const bool text = file[1] == '2' || file[1] == '3';
  const int channels = file[1] == '2' || file[1] == '5' ? 1 : 3;
  std::string_view rest = file.substr(2);
  const std::optional<uint32_t> width = TakeDecimal(rest);
  const std::optional<uint32_t> height = TakeDecimal(rest);
  const uint32_t white = TakeDecimal(rest).value_or(0);
  if (!width || !height || white < 1 || white > UINT16_MAX) {
    return Damaged("PGM", "its header is invalid");
  }
  ASSIGN_OR_RETURN(const cv::Size size, CheckedSize("PGM", *width, *height));
  rest.remove_prefix(1);

  const size_t sample_bytes = white > UINT8_MAX ? 2 : 1;  // Text takes at least as many.
  if (sample_bytes * channels * size.area() > rest.size()) return Damaged("PGM", kEndsEarly);
  Canvas canvas(size);
  cv::Mat row(1, size.width, CV_8UC(channels));
  for (int y = 0; y < size.height; ++y) {
    for (int i = 0; i < size.width * channels; ++i) {
      const std::optional<uint32_t> sample =
          text ? TakeDecimal(rest) : TakeBinary(rest, sample_bytes);
      if (!sample || *sample > white) return Damaged("PGM", "a pixel is missing or invalid");
      row.data[i] = (*sample * 255 + white / 2) / white;
    }
    canvas.AddRow(y, row);
  }
  return Stored{canvas.Finish(), size};
}

}  // namespace lintel::image
