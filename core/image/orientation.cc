#include "core/image/orientation.h"

#include <opencv2/core.hpp>

#include "core/image/bytes.h"

namespace lintel::image {

// One number is wanted, so this reads the first directory in place. An EXIF library would copy
// every entry and parse the makers' notes too, all from untrusted bytes.
int ExifOrientation(std::string_view exif) {
  constexpr uint32_t kOrientationTag = 0x0112;
  constexpr uint32_t kLongType = 4;
  constexpr size_t kEntryBytes = 12;
  if (exif.starts_with(kExifPrefix)) exif.remove_prefix(kExifPrefix.size());
  if (!exif.starts_with("II") && !exif.starts_with("MM")) return 1;
  const auto number = exif.starts_with("II") ? LittleEndian : BigEndian;

  const size_t directory = number(exif, 4, 4);
  const size_t entries = number(exif, directory, 2);
  for (size_t i = 0; i < entries; ++i) {
    const std::string_view entry = Slice(exif, directory + 2 + i * kEntryBytes, kEntryBytes);
    if (entry.size() < kEntryBytes) break;
    if (number(entry, 0, 2) != kOrientationTag) continue;
    const uint32_t value = number(entry, 8, number(entry, 2, 2) == kLongType ? 4 : 2);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

cv::Mat TurnUpright(cv::Mat stored, int orientation) {
  // 5 to 8 are a transposition followed by what 1 to 4 do.
  if (SwapsSides(orientation)) {
    stored = stored.t();
    orientation -= 4;
  }
  if (orientation == 2) cv::flip(stored, stored, 1);   // Left to right.
  if (orientation == 3) cv::flip(stored, stored, -1);  // Both ways.
  if (orientation == 4) cv::flip(stored, stored, 0);   // Top to bottom.
  return stored;
}

}  // namespace lintel::image
