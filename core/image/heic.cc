#include <opencv2/core.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/image/bytes.h"
#include "core/image/decode.h"
#include "core/image/formats.h"
#include "core/image/heif_file.h"
#include "core/image/hevc.h"
#include "core/image/pixels.h"
#include "core/image/refusal.h"

// Phones store a photo as a grid of tiles, and this holds one row of them at a time. libheif 1.15
// would hold several copies of the whole picture, start a thread for each tile, and refuse to
// mirror 10-bit pixels.
namespace lintel::image {
namespace {

// A picture in one piece is a grid of one tile.
struct TileGrid {
  cv::Size size;  // The last row and column of tiles may overhang it.
  cv::Size tile_size;
  int columns = 1;
  std::vector<const HeifItem*> tiles;
};

// What to show of the stored picture: crop it, transpose it, then flip it.
struct HeicView {
  cv::Rect crop;
  bool transpose = false;
  bool flip_x = false;
  bool flip_y = false;

  // The same as an EXIF orientation.
  int orientation() const {
    return (transpose ? 4 : 0) + (flip_y ? (flip_x ? 3 : 4) : (flip_x ? 2 : 1));
  }
};

absl::StatusOr<cv::Size> ItemSize(const HeifItem& item) {
  const std::string_view extent = item.Property("ispe");
  return CheckedSize("HEIC", BigEndian(extent, 4, 4), BigEndian(extent, 8, 4));
}

absl::StatusOr<TileGrid> ReadGrid(const HeifFile& heif, const HeifItem& item) {
  TileGrid grid;
  int rows = 1;
  if (item.type == "grid") {
    const std::string data = item.Data();
    const size_t field = (BigEndian(data, 1, 1) & 1) != 0 ? 4 : 2;
    rows += static_cast<int>(BigEndian(data, 2, 1));
    grid.columns += static_cast<int>(BigEndian(data, 3, 1));
    ASSIGN_OR_RETURN(grid.size, CheckedSize("HEIC", BigEndian(data, 4, field),
                                            BigEndian(data, 4 + field, field)));
    for (const uint32_t id : item.tiles) grid.tiles.push_back(&heif.items.at(id));
    if (std::ssize(grid.tiles) != rows * grid.columns) return Damaged("HEIC", "tiles are missing");
    ASSIGN_OR_RETURN(grid.tile_size, ItemSize(*grid.tiles[0]));
  } else {
    ASSIGN_OR_RETURN(grid.size, ItemSize(item));
    // Some releases of libheif write the size that the picture has after it is turned.
    if (!HevcPicture::Describes(item.Property("hvcC"), grid.size)) {
      std::swap(grid.size.width, grid.size.height);
    }
    grid.tile_size = grid.size;
    grid.tiles = {&item};
  }

  size_t bytes = 0;  // Tiles may share their bytes.
  for (const HeifItem* tile : grid.tiles) {
    if (tile->type == "av01") return Unsupported("an AVIF");
    if (tile->type != "hvc1") return Unsupported("a HEIF that holds no HEVC photo");
    bytes += tile->Property("hvcC").size();
    for (const std::string_view extent : tile->extents) bytes += extent.size();
  }
  const auto [tile_width, tile_height] = grid.tile_size;
  if ((grid.size.width - 1) / tile_width + 1 != grid.columns ||
      (grid.size.height - 1) / tile_height + 1 != rows) {
    return Damaged("HEIC", "its tiles do not fit the picture");
  }
  if (bytes > 2 * kMaxImageBytes ||
      std::ssize(grid.tiles) * grid.tile_size.area() > kMaxImagePixels * 5 / 4) {
    return TooComplex("a HEIC whose tiles are far larger than its picture");
  }
  return grid;
}

// A clean aperture is four fractions: a width, a height, and its centre's offset from the centre.
absl::Status Crop(std::string_view aperture, HeicView& view) {
  const auto fraction = [&](size_t i) {
    return static_cast<int32_t>(BigEndian(aperture, 8 * i, 4)) /
           std::max<double>(BigEndian(aperture, 8 * i + 4, 4), 1);
  };
  cv::Point2d size(std::round(fraction(0)), std::round(fraction(1)));
  cv::Point2d offset(view.flip_x ? -fraction(2) : fraction(2),
                     view.flip_y ? -fraction(3) : fraction(3));
  if (view.transpose) {
    std::swap(size.x, size.y);
    std::swap(offset.x, offset.y);
  }
  const cv::Point2d spare(view.crop.width - size.x, view.crop.height - size.y);
  if (size.x < 1 || size.y < 1 || spare.x < 0 || spare.y < 0) {
    return Damaged("HEIC", "its crop is invalid");
  }
  view.crop = cv::Rect(view.crop.x + cvFloor(std::clamp(spare.x / 2 + offset.x, 0.0, spare.x)),
                       view.crop.y + cvFloor(std::clamp(spare.y / 2 + offset.y, 0.0, spare.y)),
                       cvRound(size.x), cvRound(size.y));
  return absl::OkStatus();
}

// These properties alone turn a HEIC. Its EXIF repeats them, and must not be applied as well.
absl::StatusOr<HeicView> ReadView(const HeifItem& item, cv::Size size) {
  HeicView view{.crop = cv::Rect(cv::Point(), size)};
  for (const auto& [type, body] : item.properties) {
    if (type == "clap") RETURN_IF_ERROR(Crop(body, view));
    if (type == "imir") ((BigEndian(body, 0, 1) & 1) != 0 ? view.flip_x : view.flip_y) ^= true;
    if (type != "irot") continue;
    // A quarter turn anticlockwise is a transposition and then a flip from top to bottom.
    for (uint32_t turns = BigEndian(body, 0, 1) & 3; turns > 0; --turns) {
      view = {view.crop, !view.transpose, view.flip_y, !view.flip_x};
    }
  }
  return view;
}

// The container's colour coding, if it has one, overrides the HEVC stream's.
ColourCoding CodingOf(const HeifItem& item, const HeifItem& tile, const HevcPicture& picture) {
  for (const HeifItem* source : {&item, &tile}) {
    const std::string_view colour = source->Property("colr", "nclx");
    if (colour.empty()) continue;
    return {static_cast<int>(BigEndian(colour, 8, 2)), BigEndian(colour, 10, 1) >= 0x80};
  }
  return picture.coding();
}

absl::StatusOr<Stored> DecodeItem(const HeifFile& heif, const HeifItem& item, size_t file_bytes) {
  ASSIGN_OR_RETURN(const TileGrid grid, ReadGrid(heif, item));
  ASSIGN_OR_RETURN(const HeicView view, ReadView(item, grid.size));
  const auto [tile_width, tile_height] = grid.tile_size;
  RETURN_IF_ERROR(CheckDensity({grid.columns * tile_width, tile_height}, file_bytes));

  Canvas canvas(view.crop.size());
  cv::Mat row(1, grid.columns * tile_width, CV_8UC3);
  std::vector<HevcPicture> band;
  for (int top = 0, next = 0; top < grid.size.height; top += tile_height) {
    band.clear();
    while (std::ssize(band) < grid.columns) {
      const HeifItem& tile = *grid.tiles[next++];
      ASSIGN_OR_RETURN(HevcPicture picture,
                       HevcPicture::Decode(tile.Property("hvcC"), tile.Data(), grid.tile_size,
                                           kMaxHeldBytes / grid.columns));
      band.push_back(std::move(picture));
    }
    const ColourCoding coding = CodingOf(item, *grid.tiles[0], band[0]);
    for (int y = std::max(top, view.crop.y); y < std::min(top + tile_height, view.crop.br().y);
         ++y) {
      for (int i = 0; i < grid.columns; ++i) {
        band[i].ReadRow(y - top, coding, std::span(row.ptr(0, i * tile_width), 3 * tile_width));
      }
      canvas.AddRow(y - view.crop.y, row.colRange(view.crop.x, view.crop.br().x));
    }
  }
  return Stored{canvas.Finish(), view.crop.size(), view.orientation()};
}

const HeifItem* FindAlpha(const HeifFile& heif, const HeifItem& item) {
  for (const uint32_t id : item.auxiliaries) {
    const HeifItem& auxiliary = heif.items.at(id);
    std::string_view kind = Slice(auxiliary.Property("auxC"), 4);
    kind = kind.substr(0, kind.find('\0'));
    if (kind == "urn:mpeg:hevc:2015:auxid:1" ||
        kind == "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha") {
      return &auxiliary;
    }
  }
  return nullptr;
}

}  // namespace

absl::StatusOr<Stored> DecodeHeic(std::string_view file) {
  ASSIGN_OR_RETURN(const HeifFile heif, ParseHeif(file));
  const HeifItem& primary = heif.items.at(heif.primary);
  ASSIGN_OR_RETURN(Stored stored, DecodeItem(heif, primary, file.size()));
  if (const HeifItem* alpha_item = FindAlpha(heif, primary)) {
    ASSIGN_OR_RETURN(const Stored alpha, DecodeItem(heif, *alpha_item, file.size()));
    cv::Mat rgba(stored.bgr.size(), CV_8UC4);
    cv::mixChannels(std::vector{stored.bgr, Shrink(alpha.bgr, rgba.size())}, std::vector{rgba},
                    {2, 0, 1, 1, 0, 2, 4, 3});
    stored.bgr = ToBgr(rgba);
  }
  return stored;
}

}  // namespace lintel::image
