#include "core/face/quality.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>

#include "core/face/align.h"
#include "core/face/light.h"

namespace lintel {
namespace {

constexpr int kInnerFaceSide = 64;
constexpr float kInnerEyeDistance = 38;
constexpr float kInnerEyeRow = 14;

// Grey levels.
constexpr int kWhite = 250;
constexpr double kBurntOut = 210;
constexpr float kDeepShadow = 40;

constexpr float kLeastBareLowerDetail = 0.4F;
constexpr float kLeastEdgeMargin = 0.08F;  // In eye distances.
constexpr double kAgainstZeroDivision = 1e-3;

cv::Mat Smoothed(const cv::Mat& image, double sigma) {
  cv::Mat smoothed;
  cv::GaussianBlur(image, smoothed, {}, sigma);
  return smoothed;
}

// The face's mean frequency along `step`: the length of its second difference over that of its
// first.
double Frequency(const cv::Mat1f& image, cv::Point step) {
  constexpr int kMargin = 3;
  double curvature = 0;
  double slope = kAgainstZeroDivision;
  for (int y = kMargin; y < image.rows - kMargin; ++y) {
    for (int x = kMargin; x < image.cols - kMargin; ++x) {
      const cv::Point at(x, y);
      const float second = 2 * image(at) - image(at + step) - image(at - step);
      const float first = image(at + step) - image(at - step);
      curvature += second * second;
      slope += first * first;
    }
  }
  return std::sqrt(curvature / slope);
}

// Motion smears one direction only, hence the least of four. Each is set against a sharp face's,
// whose eyes and mouth give it finer detail downward than across.
float Sharpness(const cv::Mat& fine) {
  return static_cast<float>(
      std::min({Frequency(fine, {1, 0}) / 0.25, Frequency(fine, {0, 1}) / 0.3,
                Frequency(fine, {1, 1}) / 0.36, Frequency(fine, {1, -1}) / 0.36}));
}

// The grey that haze or a lens's flare has added to the whole face, in which nothing is then dark.
double Veil(const Levels& face) {
  constexpr double kUsualDarkest = 0.4;  // Of the highlight, at most.
  const double excess = face.Percentile(0.02) - kUsualDarkest * face.Percentile(0.95);
  return std::max(excess, 0.0) / (1 - kUsualDarkest);
}

// Dividing by the brightness of the cheek below tells a dark lens from light that comes from one
// side. An eye beside a burnt-out cheek may be burnt out too, and is not counted.
float EyeDetail(const cv::Mat& fine, const cv::Mat& coarse, double veil) {
  cv::Mat across;
  cv::Mat down;
  const cv::Mat detail = fine - coarse;
  double least = 1;
  for (const int x : {13, 51}) {
    const cv::Rect eye(x - 5, 12, 11, 5);
    const double cheek = cv::mean(coarse({x - 6, 28, 12, 10}))[0];
    if (std::min(cheek, cv::mean(fine(eye))[0]) > kBurntOut) continue;
    cv::Sobel(detail(eye), across, CV_32F, 1, 0);
    cv::Sobel(detail(eye), down, CV_32F, 0, 1);
    cv::magnitude(across, down, across);
    least = std::min(least, cv::mean(across)[0] / (std::max(cheek - veil, 0.0) + 10));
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
          .white = static_cast<float>(cv::countNonZero(grey >= kWhite)) / grey.total(),
          .sharpness = Sharpness(fine),
          .turn = Turn(view(face).landmarks),
          .eye_detail = EyeDetail(fine, coarse, Veil(histogram)),
          .lower_detail = LowerDetail(fine, coarse),
          .cut_off = IsCutOff(face.landmarks, kInnerEyeDistance / view.Scale(), bgr.size())};
}

Refusal FirstFault(const Quality& quality, const QualityLimits& limits) {
  if (quality.side < limits.least_side) return Refusal::kFaceTooSmall;
  if (quality.highlight < limits.least_highlight || quality.median < limits.least_median) {
    return Refusal::kTooDark;
  }
  if (quality.white > limits.most_white) return Refusal::kTooBright;
  if (quality.cut_off && limits.whole) return Refusal::kCutOff;
  if (quality.turn > limits.most_turn) return Refusal::kTurned;
  if (quality.sharpness < limits.least_sharpness) return Refusal::kBlurred;
  if (quality.eye_detail < limits.least_eye_detail) {
    return quality.median < kDeepShadow ? Refusal::kTooDark : Refusal::kCovered;
  }
  return Refusal::kNone;
}

bool MayBeCovered(const Quality& quality) { return quality.lower_detail < kLeastBareLowerDetail; }

}  // namespace lintel
