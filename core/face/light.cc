#include "core/face/light.h"

#include <opencv2/core.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace lintel {
namespace {

constexpr double kWantedHighlight = 220;
constexpr double kWantedMedian = 110;
constexpr double kMostGain = 28;
constexpr int kSceneRowStep = 4;  // Meter every fourth row: any detectable face spans several.

cv::Mat Brightened(const cv::Mat& bgr, const Levels& metered, double unburnt_share,
                   double least_gamma) {
  const double highlight = std::max(metered.Percentile(unburnt_share), 1);
  const double gain = std::clamp(kWantedHighlight / highlight, 1.0, kMostGain);
  const double median = gain * std::max(metered.Percentile(0.5), 1);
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

Levels::Levels(const cv::Mat& image, int row_step) {
  const int row_length = image.cols * image.channels();
  for (int y = 0; y < image.rows; y += row_step) {
    for (const uint8_t level : std::span(image.ptr(y), row_length)) ++counts_[level];
    total_ += row_length;
  }
}

int Levels::Percentile(double share) const {
  int level = 0;
  for (int seen = counts_[0]; level < 255 && seen < share * total_;) seen += counts_[++level];
  return level;
}

cv::Mat BrightenedFace(const cv::Mat& bgr, const cv::Rect& face) {
  return Brightened(bgr, Levels(bgr(face)), 0.99, kLeastGamma);
}

cv::Mat BrightenedScene(const cv::Mat& bgr, double least_gamma) {
  return Brightened(bgr, Levels(bgr, kSceneRowStep), 1, least_gamma);
}

}  // namespace lintel
