#include "core/face/quality.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/face/align.h"
#include "core/face/light.h"

namespace lintel {
namespace {

constexpr int kInnerFaceSide = 64;
constexpr float kInnerEyeDistance = 38;
constexpr float kInnerEyeRow = 14;

constexpr float kLeastBareLowerDetail = 0.4F;
constexpr float kLeastEdgeMargin = 0.08F;  // In eye distances.
constexpr double kAgainstZeroDivision = 1e-3;

cv::Mat Smoothed(const cv::Mat& image, double sigma) {
  cv::Mat smoothed;
  cv::GaussianBlur(image, smoothed, {}, sigma);
  return smoothed;
}

// The length of the image's second difference along `step`.
double Curvature(const cv::Mat1f& image, cv::Point step) {
  constexpr int kMargin = 3;
  double sum = 0;
  for (int y = kMargin; y < image.rows - kMargin; ++y) {
    for (int x = kMargin; x < image.cols - kMargin; ++x) {
      const cv::Point at(x, y);
      const float difference = 2 * image(at) - image(at + step) - image(at - step);
      sum += difference * difference;
    }
  }
  return std::sqrt(sum);
}

// Motion smears one direction only, hence the least of four.
float Sharpness(const cv::Mat& fine, const cv::Mat& coarse) {
  double least = std::numeric_limits<double>::max();
  for (const cv::Point step : {cv::Point(1, 0), {0, 1}, {1, 1}, {1, -1}}) {
    least =
        std::min(least, Curvature(fine, step) / (Curvature(coarse, step) + kAgainstZeroDivision));
  }
  return static_cast<float>(least);
}

// Nostrils and the mouth's corners have upright edges; a mask's pleats lie level. Dividing by the
// local brightness keeps a shadow from counting as a mask.
float LowerDetail(const cv::Mat& fine, const cv::Mat& coarse) {
  cv::Mat edges;
  cv::Sobel((fine - coarse) / (coarse + 10), edges, CV_32F, 1, 0);
  edges = cv::abs(edges);
  const cv::Rect eyes(0, 4, kInnerFaceSide, 18);
  const cv::Rect nose_and_mouth(14, 36, 36, 24);
  return cv::mean(edges(nose_and_mouth))[0] / (cv::mean(edges(eyes))[0] + kAgainstZeroDivision);
}

float Turn(const Landmarks& upright) {
  const float midline =
      (upright[kLeftEye] + upright[kRightEye] + upright[kLeftMouth] + upright[kRightMouth]).x / 4;
  return std::abs(upright[kNose].x - midline) / kInnerEyeDistance;
}

bool IsCutOff(const Landmarks& landmarks, float eye_distance, cv::Size image) {
  return std::ranges::any_of(landmarks, [&](cv::Point2f at) {
    return std::min({at.x, at.y, image.width - at.x, image.height - at.y}) <
           kLeastEdgeMargin * eye_distance;
  });
}

}  // namespace

Quality MeasureQuality(const cv::Mat& bgr, const Face& face) {
  const Similarity view = FitSimilarity(
      face.landmarks, FrontalLandmarks({kInnerFaceSide / 2.0F, kInnerEyeRow}, kInnerEyeDistance));
  cv::Mat grey;
  cv::cvtColor(Warp(bgr, view, {kInnerFaceSide, kInnerFaceSide}, cv::BORDER_REPLICATE), grey,
               cv::COLOR_BGR2GRAY);
  const Levels histogram(grey);
  const cv::Mat1f levels = grey;
  // Even the fine image is smoothed, or a sensor's noise would pass for detail.
  const cv::Mat fine = Smoothed(levels, 1.1);
  const cv::Mat coarse = Smoothed(levels, 3);
  return {.side = SideOf(face.box),
          .highlight = static_cast<float>(histogram.Percentile(0.95)),
          .median = static_cast<float>(histogram.Percentile(0.5)),
          .sharpness = Sharpness(fine, coarse),
          .turn = Turn(view(face).landmarks),
          .lower_detail = LowerDetail(fine, coarse),
          .cut_off = IsCutOff(face.landmarks, kInnerEyeDistance / view.Scale(), bgr.size())};
}

Refusal FirstFault(const Quality& quality, const QualityLimits& limits) {
  if (quality.side < limits.least_side) return Refusal::kFaceTooSmall;
  if (quality.highlight < limits.least_highlight || quality.median < limits.least_median) {
    return Refusal::kTooDark;
  }
  if (quality.cut_off && limits.whole) return Refusal::kCovered;
  if (quality.turn > limits.most_turn) return Refusal::kTurned;
  if (quality.sharpness < limits.least_sharpness) return Refusal::kBlurred;
  return Refusal::kNone;
}

bool MayBeCovered(const Quality& quality) { return quality.lower_detail < kLeastBareLowerDetail; }

}  // namespace lintel
