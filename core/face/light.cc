#include "core/face/light.h"

#include <opencv2/core.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace lintel {
namespace {

constexpr double kWantedHighlight = 220;
constexpr double kWantedMedian = 110;
constexpr double kMostGain = 28;
constexpr double kDaylightHighlight = 200;
constexpr double kMostColourGain = 2;

cv::Mat Brightened(const cv::Mat& bgr, const cv::Mat& metered, double unburnt_share,
                   double least_gamma) {
  const double highlight = std::max(Percentile(metered, unburnt_share), 1);
  const double gain = std::clamp(kWantedHighlight / highlight, 1.0, kMostGain);
  const double median = gain * std::max(Percentile(metered, 0.5), 1);
  if (gain == 1 && median >= kWantedMedian) return bgr;

  const double gamma =
      std::log(kWantedMedian / 255) / std::log(std::min(median, kWantedMedian) / 255);
  std::array<uint8_t, 256> curve{};
  for (size_t level = 0; level < curve.size(); ++level) {
    curve[level] = cv::saturate_cast<uint8_t>(
        255 * std::pow(gain * level / 255, std::max(gamma, least_gamma)));
  }
  cv::Mat brightened;
  cv::LUT(bgr, curve, brightened);
  return brightened;
}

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

cv::Mat BrightenedFace(const cv::Mat& bgr, const cv::Rect& face) {
  return Brightened(bgr, bgr(face), 0.99, kLeastGamma);
}

cv::Mat BrightenedScene(const cv::Mat& bgr, double least_gamma) {
  return Brightened(bgr, bgr, 1, least_gamma);
}

cv::Scalar DaylightGains(const cv::Mat& scene) {
  const cv::Scalar mean = cv::mean(scene) + cv::Scalar::all(1);
  const double blue = std::clamp(mean[1] / mean[0], 1.0, kMostColourGain);
  const double red = std::clamp(mean[1] / mean[2], 1 / kMostColourGain, 1.0);
  const double highlight = std::max(Percentile(scene, 0.99), 1);
  return cv::Scalar(blue, 1, red) * std::clamp(kDaylightHighlight / highlight, 1.0, kMostGain);
}

}  // namespace lintel
