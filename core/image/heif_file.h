#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// The container of a HEIC file (ISO/IEC 23008-12). Everything here points into the file's bytes.
namespace lintel::image {

struct HeifBox {
  std::string_view type;
  std::string_view body;
};

// A picture, a tile of one, or a block of metadata.
struct HeifItem {
  // The body of the first property of this type that starts with `start`, or nothing.
  std::string_view Property(std::string_view property_type, std::string_view start = {}) const;
  // The extents joined. Never longer than the file.
  std::string Data() const;

  std::string_view type;
  std::vector<std::string_view> extents;
  std::vector<HeifBox> properties;    // In the order in which they apply.
  std::vector<uint32_t> tiles;        // Its source items: a grid's tiles, row by row.
  std::vector<uint32_t> auxiliaries;  // Its transparency, depth map and so on.
};

struct HeifFile {
  uint32_t primary = 0;
  // Has the primary item, and every item that another one names.
  std::map<uint32_t, HeifItem> items;
};

// Refuses a file that lacks any byte of any item.
absl::StatusOr<HeifFile> ParseHeif(std::string_view file);

}  // namespace lintel::image
