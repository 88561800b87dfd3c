#include "core/face/quality.h"

#include <opencv2/imgproc.hpp>

#include <cmath>

#include "core/face/align.h"
#include "core/face/light.h"

namespace lintel {
namespace {

constexpr int kInnerFaceSide = 64;
constexpr float kInnerEyeDistance = 38;
constexpr float kInnerEyeRow = 14;

struct QualityLimits {
  float least_side;
  float least_highlight;
  float least_shadow;
  float least_sharpness;
  float most_turn;
};

constexpr QualityLimits kEnrolmentLimits{48, 40, 6, 0.12F, 0.6F};
constexpr QualityLimits kProbeLimits{28, 6, 0, 0.05F, 1.0F};

// In the order in which a person can best act on them: a small or dark face also looks blurred.
Refusal FirstRefusal(const Quality& quality, const QualityLimits& limits) {
  if (quality.side < limits.least_side) return Refusal::kFaceTooSmall;
  if (quality.highlight < limits.least_highlight || quality.shadow < limits.least_shadow) {
    return Refusal::kTooDark;
  }
  if (quality.turn > limits.most_turn) return Refusal::kTurned;
  if (quality.sharpness < limits.least_sharpness) return Refusal::kBlurred;
  return Refusal::kNone;
}

cv::Mat Smoothed(const cv::Mat& image, double sigma) {
  cv::Mat smoothed;
  cv::GaussianBlur(image, smoothed, {}, sigma);
  return smoothed;
}

float MeanMagnitude(const cv::Mat& band) { return cv::norm(band, cv::NORM_L1) / band.total(); }

}  // namespace

Quality MeasureQuality(const cv::Mat& bgr, const Face& face) {
  const Similarity view = FitSimilarity(
      face.landmarks, FrontalLandmarks({kInnerFaceSide / 2.0F, kInnerEyeRow}, kInnerEyeDistance));
  cv::Mat grey;
  cv::cvtColor(Warp(bgr, view, {kInnerFaceSide, kInnerFaceSide}, cv::BORDER_REPLICATE), grey,
               cv::COLOR_BGR2GRAY);
  const Landmarks upright = view(face).landmarks;
  const float midline =
      (upright[kLeftEye] + upright[kRightEye] + upright[kLeftMouth] + upright[kRightMouth]).x / 4;

  // The finest band is left out: in a blurred photo it holds the sensor's noise.
  const cv::Mat denoised = Smoothed(cv::Mat1f(grey), 0.7);
  const cv::Mat soft = Smoothed(denoised, 1.2);
  const cv::Mat fine = denoised - soft;
  const cv::Mat coarse = soft - Smoothed(soft, 4);
  constexpr float kTiny = 1e-3F;
  return {.side = SideOf(face.box),
          .highlight = static_cast<float>(Percentile(grey, 0.95)),
          .shadow = static_cast<float>(Percentile(grey, 0.25)),
          .sharpness = MeanMagnitude(fine) / (MeanMagnitude(coarse) + kTiny),
          .turn = std::abs(upright[kNose].x - midline) / kInnerEyeDistance,
          .lower_detail = MeanMagnitude(fine(cv::Rect(14, 38, 36, 22))) /
                          (MeanMagnitude(fine.rowRange(4, 22)) + kTiny)};
}

Refusal EnrolmentRefusal(const Quality& quality) { return FirstRefusal(quality, kEnrolmentLimits); }

Refusal ProbeRefusal(const Quality& quality) { return FirstRefusal(quality, kProbeLimits); }

}  // namespace lintel
