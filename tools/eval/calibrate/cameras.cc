#include "tools/eval/calibrate/cameras.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "core/face/face.h"
#include "core/image/decode.h"
#include "core/image/encode.h"

namespace lintel::eval {
namespace {

// Shrinks the photo until its face has a side of at most `side` pixels.
cv::Mat AtFaceSide(const cv::Mat& bgr, const cv::Rect& face, double side) {
  const double scale = std::min(1.0, side / SideOf(face));
  cv::Mat scaled;
  cv::resize(bgr, scaled, {}, scale, scale, cv::INTER_AREA);
  return scaled;
}

cv::Mat ThroughJpeg(const cv::Mat& bgr, int quality) {
  const std::string file = EncodeJpeg(bgr, quality).value();
  return DecodeImage({file}).value().bgr;
}

cv::Mat Far(const cv::Mat& bgr, const cv::Rect& face, cv::RNG& /*random*/) {
  return AtFaceSide(bgr, face, 56);
}

cv::Mat Tiny(const cv::Mat& bgr, const cv::Rect& face, cv::RNG& /*random*/) {
  return ThroughJpeg(AtFaceSide(bgr, face, 40), 80);
}

cv::Mat Soft(const cv::Mat& bgr, const cv::Rect& face, cv::RNG& /*random*/) {
  cv::Mat soft;
  cv::GaussianBlur(bgr, soft, {}, SideOf(face) / 80);
  return soft;
}

cv::Mat Noisy(const cv::Mat& bgr, const cv::Rect& /*face*/, cv::RNG& random) {
  cv::Mat noise(bgr.size(), CV_16SC3);
  random.fill(noise, cv::RNG::NORMAL, cv::Scalar::all(0), cv::Scalar::all(8));
  cv::Mat noisy;
  cv::add(bgr / 2, noise, noisy, cv::noArray(), CV_8U);
  return noisy;
}

cv::Mat Compressed(const cv::Mat& bgr, const cv::Rect& face, cv::RNG& /*random*/) {
  return ThroughJpeg(AtFaceSide(bgr, face, 80), 15);
}

cv::Mat Overexposed(const cv::Mat& bgr, const cv::Rect& /*face*/, cv::RNG& /*random*/) {
  cv::Mat burnt;
  cv::transform(bgr, burnt, cv::Matx33f::diag({1.2F, 1.6F, 1.9F}));
  return burnt;
}

cv::Mat Hazy(const cv::Mat& bgr, const cv::Rect& /*face*/, cv::RNG& /*random*/) {
  cv::Mat grey;
  cv::cvtColor(bgr, grey, cv::COLOR_BGR2GRAY);
  cv::Mat hazy;
  cv::cvtColor(grey * 0.4 + 110, hazy, cv::COLOR_GRAY2BGR);
  return hazy;
}

cv::Mat Stretched(const cv::Mat& bgr, const cv::Rect& /*face*/, cv::RNG& /*random*/) {
  cv::Mat wide;
  cv::resize(bgr, wide, {}, 4.0 / 3, 1);
  return wide;
}

constexpr auto kPoorCameras = std::to_array<Camera>({{"tiny faces", Tiny, false},
                                                     {"dim and noisy", Noisy, false},
                                                     {"compressed", Compressed, false},
                                                     {"grey and hazy", Hazy, false},
                                                     {"far", Far, true},
                                                     {"soft focus", Soft, true},
                                                     {"overexposed", Overexposed, true},
                                                     {"stretched", Stretched, true}});

}  // namespace

std::span<const Camera> PoorCameras() { return kPoorCameras; }

cv::Mat WithMaskDrawn(const cv::Mat& bgr, const cv::Rect& face, cv::RNG& random) {
  const float top = random.uniform(0.45F, 0.52F);
  std::vector<cv::Point> outline;
  for (const cv::Point2f corner : {cv::Point2f(0, top + 0.05F),
                                   {0.5F, top},
                                   {1, top + 0.05F},
                                   {0.92F, 0.85F},
                                   {0.5F, 1.02F},
                                   {0.08F, 0.85F}}) {
    outline.emplace_back(cvRound(face.x + corner.x * face.width),
                         cvRound(face.y + corner.y * face.height));
  }
  cv::Mat masked = bgr.clone();
  const int level = random.uniform(40, 220);
  cv::fillConvexPoly(masked, outline, cv::Scalar(level + 35, level + random.uniform(0, 30), level));
  return masked;
}

}  // namespace lintel::eval
