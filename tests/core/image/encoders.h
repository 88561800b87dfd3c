#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/image/decode.h"

// Pictures, and the files that hold them. Pixels are grey, BGR or BGRA.
namespace lintel::testing {

// Smooth, colourful, and unlike any turn or mirror image of itself.
cv::Mat Scene(int width, int height);
// The mean absolute difference of two pictures, or infinity if their sizes differ.
double Difference(const cv::Mat& a, const cv::Mat& b);
cv::Mat Converted(const cv::Mat& pixels, int conversion);

inline absl::StatusOr<Image> Decode(std::string_view file) { return DecodeImage({.bytes = file}); }

std::string Big(uint64_t value, int bytes);
std::string Little(uint64_t value, int bytes);
std::string Exif(int orientation, bool big_endian = true);

enum class JpegColour { kUsual, kFullChroma, kCmyk, kYcck };
struct JpegOptions {
  std::string exif = {};
  bool progressive = false;
  bool scan_per_coefficient = false;
  bool arithmetic = false;
  JpegColour colour = JpegColour::kUsual;
};
std::string Jpeg(const cv::Mat& pixels, const JpegOptions& options = {});

struct PngOptions {
  std::string exif = {};
  bool exif_last = false;
  bool interlaced = false;
};
// Also takes 16-bit pixels.
std::string Png(const cv::Mat& pixels, const PngOptions& options = {});
std::string PngChunk(const std::string& type, const std::string& data);

std::string Webp(const cv::Mat& pixels, bool lossless, const std::string& exif = {});
std::string Bmp(const cv::Mat& pixels, bool top_down = false);
std::string Pgm(const cv::Mat& grey, int white = 255, bool text = false);

// Written by libheif, with the orientation both in properties and in EXIF, as phones do.
std::string Heic(const cv::Mat& pixels, int orientation = 1, int bits = 8,
                 const char* chroma = "420");

// A grid that repeats or combines the pictures of plain HEIC files, which libheif cannot write.
struct HeicGrid {
  std::vector<std::string> tiles;
  int columns = 1;
  cv::Size size;
  cv::Size tile_size;
  std::vector<std::string> properties = {};  // Whole boxes.
  std::string before_each_tile = {};         // Whole HEVC units.
};
std::string Heic(const HeicGrid& grid);
std::string Box(const std::string& type, const std::string& body);

}  // namespace lintel::testing
