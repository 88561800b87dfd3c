#include "core/face/surround.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cstdlib>

namespace lintel {
namespace {

// In multiples of the face's side. The picture's shorter side must be kLeastContext, or only
// kLeastNarrowContext if its longer side is at least kWideContext.
constexpr float kLeastContext = 1.7F;
constexpr float kLeastNarrowContext = 1.4F;
constexpr float kWideContext = 2.25F;

// In grey levels. Video's black is 16, and compression disturbs a bar next to the picture.
constexpr int kLightestBar = 24;
constexpr int kBarNoise = 3;
constexpr int kBarRinging = 16;
constexpr int kRingingLines = 16;
// The share of a row or column that must be black. The rest may hold a caption.
constexpr double kLeastBarShare = 0.7;

// In grey levels. Noise below this cannot be told from skin texture, and is left in.
constexpr double kLeastNoise = 1;
constexpr double kNoiseReach = 1.5;   // In deviations.
constexpr int kSamplesToAverage = 4;  // Each way.

// Whether a row or a column is mostly within `tolerance` of the level `black`.
bool IsBarLine(const cv::Mat3b& line, int black, int tolerance) {
  constexpr int kStep = 8;
  int dark = 0;
  int seen = 0;
  for (int i = 0; i < static_cast<int>(line.total()); i += kStep, ++seen) {
    dark += std::abs(line(i)[1] - black) <= tolerance ? 1 : 0;
  }
  return dark >= kLeastBarShare * seen;
}

// How many lines, of at most `most`, are a bar. `line(i)` is the ith from the frame's edge.
template <typename LineAt>
int BarThickness(const LineAt& line, int most) {
  const int black = cv::Mat3b(line(0))(0)[1];
  if (black > kLightestBar) return 0;
  int thickness = 0;
  while (thickness < most && IsBarLine(line(thickness), black, kBarNoise)) ++thickness;
  if (thickness == 0) return 0;
  most = std::min(most, thickness + kRingingLines);
  while (thickness < most && IsBarLine(line(thickness), black, kBarRinging)) ++thickness;
  return thickness;
}

// Where a span of `side` starts: as near `wanted` as keeps it inside [0, length). A span that is
// longer than `length` covers that range instead.
int SpanStart(int wanted, int side, int length) {
  return std::clamp(wanted, std::min(0, length - side), std::max(0, length - side));
}

}  // namespace

cv::Rect WithoutBlackBars(const cv::Mat& bgr, const cv::Rect2f& face) {
  const cv::Rect kept =
      cv::Rect(BoxAround(CentreOf(face), face.size() / 2.0F)) & cv::Rect({}, bgr.size());
  if (kept.empty()) return {{}, bgr.size()};
  const int top = BarThickness([&](int i) { return bgr.row(i); }, kept.y);
  const int bottom =
      BarThickness([&](int i) { return bgr.row(bgr.rows - 1 - i); }, bgr.rows - kept.br().y);
  const cv::Mat band = bgr.rowRange(top, bgr.rows - bottom);
  const int left = BarThickness([&](int i) { return band.col(i); }, kept.x);
  const int right =
      BarThickness([&](int i) { return band.col(bgr.cols - 1 - i); }, bgr.cols - kept.br().x);
  return {left, top, bgr.cols - left - right, band.rows};
}

bool HasRoomAround(const cv::Rect2f& face, cv::Size picture) {
  const auto [shorter, longer] = std::minmax(picture.width, picture.height);
  const float side = SideOf(face);
  return shorter >= side * (longer >= kWideContext * side ? kLeastNarrowContext : kLeastContext);
}

cv::Rect ContextSquare(const cv::Rect2f& face, double context, cv::Size picture) {
  const auto [shorter, longer] = std::minmax(picture.width, picture.height);
  const int largest = std::clamp(cvRound(SideOf(face) * kWideContext), shorter, longer);
  const int side = std::clamp(cvRound(SideOf(face) * context), 1, largest);
  const cv::Point corner = BoxAround(CentreOf(face), cv::Size2f(side, side)).tl();
  return {SpanStart(corner.x, side, picture.width), SpanStart(corner.y, side, picture.height), side,
          side};
}

cv::Mat SampleAround(const cv::Mat& picture, const cv::Rect2f& face, double context, int side) {
  const cv::Rect square = ContextSquare(face, context, picture.size());
  const double step = static_cast<double>(square.width) / side;
  const double centre = (step - 1) / 2;  // The centre of the source pixels of the first sample.
  cv::Mat sample;
  cv::warpAffine(picture, sample,
                 cv::Matx23d(step, 0, square.x + centre, 0, step, square.y + centre), {side, side},
                 cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, cv::BORDER_REFLECT);
  return sample;
}

// Soft thresholding: each pixel moves toward the mean of the area that it stands for, but by no
// more than noise could have moved it away. Edges and strong texture stay.
cv::Mat SampleWithoutNoise(const cv::Mat& picture, const cv::Rect2f& face, double context, int side,
                           double noise) {
  cv::Mat sample = SampleAround(picture, face, context, side);
  if (noise < kLeastNoise) return sample;
  cv::Mat mean;
  cv::resize(SampleAround(picture, face, context, kSamplesToAverage * side), mean, sample.size(), 0,
             0, cv::INTER_AREA);
  const cv::Scalar reach = cv::Scalar::all(kNoiseReach * noise);
  return cv::min(cv::Mat(cv::max(mean, cv::Mat(sample - reach))), cv::Mat(sample + reach));
}

}  // namespace lintel
