// lintel-image-memory: prints the memory table of docs/images.md. Writing the pictures takes about
// a minute, and gigabytes of memory.

#include <fmt/core.h>
#include <malloc.h>
#include <opencv2/imgproc.hpp>

#include <cstdint>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/core/image/encoders.h"

namespace lintel::testing {
namespace {

int64_t PeakBytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  int64_t kibibytes = 0;
  if (!(status >> kibibytes)) throw std::runtime_error("/proc/self/status has no VmHWM");
  return 1024 * kibibytes;
}

void PrintMemory(const std::string& title, const std::string& file) {
  malloc_trim(0);  // Or the decoder would reuse the encoder's pages unseen.
  if (!(std::ofstream("/proc/self/clear_refs") << "5" << std::flush)) {
    throw std::runtime_error("Cannot reset the peak through /proc/self/clear_refs");
  }
  const int64_t before = PeakBytes();
  if (const auto image = Decode(file); !image.ok()) {
    throw std::runtime_error(title + ": " + image.status().ToString());
  }
  fmt::print("| {} | {} MB |\n", title, (PeakBytes() - before + 500'000) / 1'000'000);
}

std::string OneBitBmp(int side) {
  return Bmp(cv::Mat::zeros(side, side / 8, CV_8UC1))
      .replace(18, 4, Little(side, 4))
      .replace(28, 2, Little(1, 2));
}

void PrintTable() {
  PrintMemory("640 x 480 JPEG", Jpeg(Scene(640, 480)));

  const cv::Mat photo = Scene(6048, 8064);
  PrintMemory("48-megapixel baseline JPEG", Jpeg(photo));
  PrintMemory("48-megapixel PNG", Png(photo));
  PrintMemory("48-megapixel lossy WebP", Webp(photo, false));
  const std::vector tiles(size_t{12} * 16, Heic(Scene(512, 512)));
  PrintMemory("48-megapixel HEIC in 512-pixel tiles",
              Heic(HeicGrid{tiles, 12, photo.size(), {512, 512}}));
  PrintMemory("48-megapixel HEIC in one piece", Heic(photo));
  PrintMemory("48-megapixel progressive JPEG", Jpeg(photo, {.progressive = true}));
  PrintMemory("48-megapixel lossless WebP", Webp(photo, true));
  PrintMemory("48-megapixel progressive JPEG, 4:4:4",
              Jpeg(photo, {.progressive = true, .colour = JpegColour::kFullChroma}));

  const cv::Mat largest = Scene(8192, 8192);
  PrintMemory("1-bit BMP at the pixel limit", OneBitBmp(largest.cols));
  PrintMemory("Lossless WebP at the pixel limit", Webp(largest, true));
  PrintMemory("Progressive CMYK JPEG at the 300 MiB limit",
              Jpeg(Scene(6144, 6392), {.progressive = true, .colour = JpegColour::kCmyk}));
  PrintMemory("10-bit 4:4:4 HEIC in one piece at the 300 MiB limit",
              Heic(Scene(8192, 6400), 1, 10, "444"));
  const std::vector strips(200, Heic(Scene(64, 4096), 1, 10, "444"));
  PrintMemory("The same in one row of 200 tiles",
              Heic(HeicGrid{strips, 200, {200 * 64, 4096}, {64, 4096}}) +
                  Box("free", std::string(1 << 16, 0)));
}

}  // namespace
}  // namespace lintel::testing

int main() {
  try {
    lintel::testing::PrintTable();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "lintel-image-memory: " << error.what() << '\n';
    return 1;
  }
}
