#pragma once

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <string>
#include <vector>

#include "core/image/decode.h"
#include "core/reader/model_library.h"
#include "tests/support/support.h"

namespace lintel::testing {

inline const ModelLibrary& Library() {
  static const ModelLibrary library(ModelsFolder());
  return library;
}

// Every `step`th photo of a set, in the order of their paths.
inline std::vector<std::filesystem::path> PhotosOf(const std::string& set, size_t step = 1) {
  std::vector<std::filesystem::path> all;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(PhotoSet(set))) {
    if (entry.is_regular_file()) all.push_back(entry.path());
  }
  std::ranges::sort(all);
  std::vector<std::filesystem::path> some;
  for (size_t i = 0; i < all.size(); i += step) some.push_back(all[i]);
  return some;
}

inline cv::Mat PixelsOf(const std::filesystem::path& photo) {
  return Must(DecodeImage({ReadFile(photo)})).bgr;
}

inline absl::StatusOr<Reading> ReadWith(const Reader& reader, const cv::Mat& bgr, Purpose purpose) {
  cv::Mat rgb;
  cv::cvtColor(bgr, rgb, cv::COLOR_BGR2RGB);
  return reader.Read({{rgb.ptr<char>(), rgb.total() * 3}, PixelFormat::kRgb, rgb.cols, rgb.rows},
                     purpose);
}

inline Reading ReadAs(Purpose purpose, const cv::Mat& bgr, const ReaderOptions& options = {}) {
  Reading reading = Must(ReadWith(*Must(Library().MakeReader(options)), bgr, purpose));
  EXPECT_EQ(reading.features.empty(), reading.refusal != Refusal::kNone);
  return reading;
}

// 0 if either was refused.
inline double Cosine(const Reading& a, const Reading& b) {
  if (a.features.size() != b.features.size()) return 0;
  return std::inner_product(a.features.begin(), a.features.end(), b.features.begin(), 0.0);
}

inline cv::Rect RectOf(const Reading& reading) {
  const Box box = reading.box.value();
  return {box.x, box.y, box.width, box.height};
}

inline cv::Mat Scaled(const cv::Mat& image, double scale) {
  cv::Mat scaled;
  cv::resize(image, scaled, {}, scale, scale, scale < 1 ? cv::INTER_AREA : cv::INTER_LINEAR);
  return scaled;
}

inline cv::Mat Tinted(const cv::Mat& image, const cv::Scalar& gains) {
  cv::Mat tinted;
  cv::multiply(image, gains, tinted);
  return tinted;
}

// Needs the installed models and the webcam frames.
class WithFrames : public ::testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT(ModelsFolder() / "face_detection_yunet_2023mar.onnx");
    SKIP_WITHOUT(ModelsFolder() / "espressif-mbf.receipt");
    SKIP_WITHOUT(ModelsFolder() / "minifasnet-v1se.receipt");
    SKIP_WITHOUT(ModelsFolder() / "minifasnet-v2.receipt");
    SKIP_WITHOUT(PhotoSet("webcam"));
    for (const auto& photo : PhotosOf("webcam", 70)) frames.push_back(PixelsOf(photo));
  }

  std::vector<cv::Mat> frames;  // Of four different people.
};

}  // namespace lintel::testing
