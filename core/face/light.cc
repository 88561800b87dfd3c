#include "core/face/light.h"

#include <opencv2/core.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace lintel {
namespace {

constexpr double kWantedHighlight = 220;
constexpr double kWantedMedian = 110;
// Beyond these there is only noise to amplify.
constexpr double kMostGain = 28;
constexpr double kLeastGamma = 0.3;

}  // namespace

int Percentile(const cv::Mat& image, double share) {
  std::array<int, 256> counts{};
  const int row_length = image.cols * image.channels();
  for (int y = 0; y < image.rows; ++y) {
    const uint8_t* row = image.ptr(y);
    for (int x = 0; x < row_length; ++x) ++counts[row[x]];
  }
  double left = share * image.rows * row_length;
  int level = 0;
  while (level < 255 && (left -= counts[level]) > 0) ++level;
  return level;
}

cv::Mat Brightened(const cv::Mat& bgr, const cv::Rect& metered) {
  const double highlight = std::max(Percentile(bgr(metered), 0.99), 1);
  const double gain = std::clamp(kWantedHighlight / highlight, 1.0, kMostGain);
  const double median = gain * std::max(Percentile(bgr(metered), 0.5), 1);
  if (gain == 1 && median >= kWantedMedian) return bgr;

  const double gamma =
      std::log(kWantedMedian / 255) / std::log(std::min(median, kWantedMedian) / 255);
  std::array<uint8_t, 256> curve{};
  for (size_t level = 0; level < curve.size(); ++level) {
    curve[level] = cv::saturate_cast<uint8_t>(
        255 * std::pow(gain * level / 255, std::max(gamma, kLeastGamma)));
  }
  cv::Mat brightened;
  cv::LUT(bgr, curve, brightened);
  return brightened;
}

}  // namespace lintel
