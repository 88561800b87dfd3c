#include "core/face/colour.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/face/align.h"

namespace lintel {
namespace {

// The colour variation, in grey levels, that rounding and JPEG leave in a tinted monochrome
// picture.
constexpr double kMostMonochromeResidual = 1.3;
// Compression blurs the chroma at edges, so a stronger tint leaves more.
constexpr double kResidualPerTint = 0.15;
constexpr int kBrightestUnburnt = 244;
// A picture is faint if its colours vary less than this from blue to orange, in grey levels. Around
// a face they usually vary by 5 to 30.
constexpr double kMostFaintVariation = 4;
// The least ratio of blue-orange to green-magenta variation. Around a face it is over 1, unless
// something vivid is behind it. A faint picture has nothing vivid, so its limit is stricter.
constexpr double kLeastSkinVariation = 0.45;
constexpr double kLeastFaintSkinVariation = 1.2;

// Natural logarithms of the ratios between a colour's channels. Skin's warmth is about 0.1 to 0.6,
// and its greenness -0.15 to 0.
constexpr double kLeastSkinWarmth = -0.1;
constexpr double kMostSkinGreenness = 0.08;
constexpr double kLeastSkinGreenness = -0.3;
constexpr double kFaintSkinWarmth = 0.025;
constexpr double kPlainSkinWarmth = 0.06;

// Daylight's targets: the scene's blue and red over its green, then two grey levels.
constexpr double kDaylightBlue = 1.03;
constexpr double kDaylightRed = 0.92;
constexpr double kDaylightHighlight = 230;
constexpr double kDaylightFace = 120;
constexpr double kMostDaylightGain = 28;
constexpr double kLeastDaylightGamma = 0.5;

struct Hue {
  double warmth = 0;     // Red over blue.
  double greenness = 0;  // Green over the mean of those two.
};

// Adds one grey level, so that black is neutral and no ratio divides by zero.
cv::Scalar AboveZero(const cv::Scalar& colour) { return colour + cv::Scalar::all(1); }

Hue HueOf(const cv::Scalar& colour) {
  const cv::Scalar bgr = AboveZero(colour);
  return {std::log(bgr[2] / bgr[0]), std::log(bgr[1] / std::sqrt(bgr[0] * bgr[2]))};
}

// The face's hue after grey-world white balance, which takes the scene's mean colour as neutral.
Hue BalancedHue(const FaceColours& colours) {
  const Hue face = HueOf(colours.face);
  const Hue scene = HueOf(colours.scene);
  return {face.warmth - scene.warmth, face.greenness - scene.greenness};
}

double LeastWarmth(const FaceColours& colours) {
  return std::min(HueOf(colours.face).warmth, BalancedHue(colours).warmth);
}

// Interleaved U and V, misread as separate planes, give stripes two pixels wide. Pixels two apart
// then differ more in colour than pixels four apart, which is so in no real scene.
bool HasColourStripes(const cv::Mat3b& bgr) {
  constexpr int kRows = 12;
  const auto distance = [](const cv::Vec3i& a, const cv::Vec3i& b) {
    const cv::Vec3i step = a - b;
    return std::abs(step[0] - step[1]) + std::abs(step[2] - step[1]);
  };
  int at_two = 0;
  int at_four = 0;
  int seen = 0;
  for (int y = 0; y < bgr.rows; y += bgr.rows / kRows + 1) {
    for (int x = 0; x + 4 < bgr.cols; x += 2, ++seen) {
      at_two += distance(bgr(y, x), bgr(y, x + 2));
      at_four += distance(bgr(y, x), bgr(y, x + 4));
    }
  }
  return at_two > 2 * at_four + seen;  // One level a pixel is allowed for rounding.
}

// The mean Y, Cr and Cb of each cell of a grid. Cells with a clipped channel are left out, because
// clipping changes a tint's hue, which would pass for real colour.
std::vector<cv::Vec3b> UnburntCells(const cv::Mat& bgr) {
  constexpr int kCells = 24;  // Each way. Averaging down to this removes a sensor's colour noise.
  constexpr int kCellSide = 4;
  const cv::Mat pixels = Resized(bgr, cv::Size(kCells, kCells) * kCellSide);
  cv::Mat unburnt;
  cv::inRange(pixels, cv::Scalar::all(0), cv::Scalar::all(kBrightestUnburnt), unburnt);
  const cv::Mat1b whole = Resized(unburnt, {kCells, kCells}) == 255;
  cv::Mat3b means;
  cv::cvtColor(Resized(pixels, {kCells, kCells}), means, cv::COLOR_BGR2YCrCb);
  std::vector<cv::Vec3b> cells;
  for (int i = 0; i < kCells * kCells; ++i) {
    if (whole(i) != 0) cells.push_back(means(i));
  }
  return cells;
}

}  // namespace

// Fits both chroma channels as cubics in the luma, and looks at what is left over.
ColourRange ColourRangeOf(const cv::Mat& bgr) {
  if (HasColourStripes(bgr)) return ColourRange::kScrambled;
  const std::vector<cv::Vec3b> cells = UnburntCells(bgr);
  if (cells.empty()) return ColourRange::kNone;
  cv::Mat1d powers(static_cast<int>(cells.size()), 4);
  cv::Mat1d chroma(powers.rows, 2);
  for (int i = 0; i < powers.rows; ++i) {
    const double luma = cells[i][0] / 128.0 - 1;
    powers(i, 0) = 1;
    for (int k = 1; k < powers.cols; ++k) powers(i, k) = powers(i, k - 1) * luma;
    chroma(i, 0) = cells[i][1];
    chroma(i, 1) = cells[i][2];
  }
  cv::Mat1d tint;
  cv::solve(powers, chroma, tint, cv::DECOMP_SVD | cv::DECOMP_NORMAL);
  const cv::Mat fitted = powers * tint;
  const cv::Mat rest = (chroma - fitted) / std::sqrt(powers.rows);  // So that a norm is an RMS.
  cv::Scalar mean;
  cv::Scalar spread;
  cv::meanStdDev(fitted.reshape(2), mean, spread);
  if (cv::norm(rest) <= kMostMonochromeResidual + kResidualPerTint * cv::norm(spread)) {
    return ColourRange::kNone;
  }
  const double along_skin = cv::norm(rest.col(0) - rest.col(1));
  const double across_skin = cv::norm(rest.col(0) + rest.col(1));
  const bool faint = along_skin < kMostFaintVariation;
  if (along_skin < (faint ? kLeastFaintSkinVariation : kLeastSkinVariation) * across_skin) {
    return ColourRange::kScrambled;
  }
  return faint ? ColourRange::kFaint : ColourRange::kFull;
}

FaceColours WithRedAndBlueSwapped(FaceColours colours) {
  std::swap(colours.face[0], colours.face[2]);
  std::swap(colours.scene[0], colours.scene[2]);
  return colours;
}

bool CouldBeSkin(const FaceColours& colours) {
  const auto could_be = [](const Hue& hue) {
    return hue.warmth > kLeastSkinWarmth && hue.greenness < kMostSkinGreenness &&
           hue.greenness > kLeastSkinGreenness;
  };
  return could_be(HueOf(colours.face)) || could_be(BalancedHue(colours));
}

bool IsWarm(const FaceColours& colours) { return LeastWarmth(colours) > kFaintSkinWarmth; }

bool IsPlainlySkin(const FaceColours& colours) {
  // A bluish print with its red and blue swapped is warm too, but pink: bluer than it is green.
  return colours.face[1] > colours.face[0] && LeastWarmth(colours) > kPlainSkinWarmth;
}

Daylight::Daylight(const FaceColours& colours, int highlight) : curves_(1, 256) {
  const cv::Scalar scene = AboveZero(colours.scene);
  const cv::Scalar gains =
      cv::Scalar(kDaylightBlue * scene[1] / scene[0], 1, kDaylightRed * scene[1] / scene[2]) *
      std::clamp(kDaylightHighlight / std::max(highlight, 1), 1.0, kMostDaylightGain);
  // A gamma lifts a face in shadow. A gain would burn out its surround, and a print's edges too.
  const double face = AboveZero(colours.face).mul(gains).dot(cv::Scalar(0.114, 0.587, 0.299));
  const double gamma =
      std::max(std::log(kDaylightFace / 255) / std::log(std::min(face, kDaylightFace) / 255),
               kLeastDaylightGamma);
  for (int level = 0; level < curves_.cols; ++level) {
    for (int channel = 0; channel < 3; ++channel) {
      curves_(level)[channel] =
          cv::saturate_cast<uint8_t>(255 * std::pow(gains[channel] * level / 255, gamma));
    }
  }
}

cv::Mat Daylight::Relit(const cv::Mat& bgr) const {
  cv::Mat relit;
  cv::LUT(bgr, curves_, relit);
  return relit;
}

}  // namespace lintel
