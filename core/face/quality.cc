#include "core/face/quality.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/face/align.h"
#include "core/face/light.h"

namespace lintel {
namespace {

// The inner face is an upright square of this many pixels. Positions in this file are in its
// pixels.
constexpr int kInnerFaceSide = 64;
constexpr float kInnerEyeDistance = 38;
constexpr float kInnerEyeRow = 14;
constexpr std::array kEyeColumns = {13, 51};
constexpr int kRowsAboveBeard = 42;

// Grey levels.
constexpr int kWhite = 250;
constexpr double kBurntOut = 210;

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

// A sharp face's frequencies. Its eyes and mouth give it finer detail downward than across.
struct SharpFrequencies {
  double across, down, diagonal;
};

// Motion smears one direction only, hence the least of four.
double LeastFrequency(const cv::Mat& image, const SharpFrequencies& sharp) {
  return std::min({Frequency(image, {1, 0}) / sharp.across, Frequency(image, {0, 1}) / sharp.down,
                   Frequency(image, {1, 1}) / sharp.diagonal,
                   Frequency(image, {1, -1}) / sharp.diagonal});
}

// A dark beard's outline and the shine on dark skin are strong low frequencies, and would pass for
// blur. So this measures above the beard, with the low frequencies removed. In a heavy blur that
// leaves only noise, which looks sharp, so the whole face's unfiltered measure caps the result.
float Sharpness(const cv::Mat& fine, const cv::Mat& coarse) {
  constexpr double kMostOverWhole = 1.2;
  const cv::Mat detail = fine.rowRange(0, kRowsAboveBeard) - coarse.rowRange(0, kRowsAboveBeard);
  return static_cast<float>(std::min(LeastFrequency(detail, {0.35, 0.39, 0.495}),
                                     kMostOverWhole * LeastFrequency(fine, {0.25, 0.3, 0.36})));
}

// The value that this share of `values` do not exceed.
float Quantile(std::vector<float> values, double share) {
  const auto nth = values.begin() + static_cast<int>(share * (values.size() - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

// The amplitude in a high band of spatial frequency over that in a low band, in cycles per pixel. A
// face enlarged from 25 pixels has nothing above 0.15, and its JPEG artefacts reach little further.
float Resolution(const cv::Mat1f& levels) {
  static const cv::Mat window = [] {
    cv::Mat root;
    cv::createHanningWindow(root, {kInnerFaceSide, kRowsAboveBeard}, CV_32F);
    cv::copyMakeBorder(root, root, 0, kInnerFaceSide - kRowsAboveBeard, 0, 0, cv::BORDER_CONSTANT);
    return cv::Mat(root.mul(root));
  }();
  cv::Mat2f spectrum;
  const double mean = levels.dot(window) / cv::sum(window)[0];
  cv::dft(cv::Mat(levels - mean).mul(window), spectrum, cv::DFT_COMPLEX_OUTPUT);
  constexpr int kReach = kInnerFaceSide / 3;
  double fine = 0;
  double coarse = 1;
  for (int y = -kReach; y <= kReach; ++y) {
    for (int x = -kReach; x <= kReach; ++x) {
      const cv::Vec2f& wave =
          spectrum((y + kInnerFaceSide) % kInnerFaceSide, (x + kInnerFaceSide) % kInnerFaceSide);
      const double cycles = std::sqrt(x * x + y * y) / kInnerFaceSide;
      if (cycles > 0.2 && cycles < 0.28) fine += wave.dot(wave);
      if (cycles > 0.06 && cycles < 0.12) coarse += wave.dot(wave);
    }
  }
  return static_cast<float>(std::sqrt(fine / coarse));
}

float ClippedShare(const cv::Mat& bgr) {
  cv::Mat unclipped;
  cv::inRange(bgr, cv::Scalar::all(0), cv::Scalar::all(kWhite - 1), unclipped);
  return 1 - static_cast<float>(cv::countNonZero(unclipped)) / unclipped.total();
}

// How much each column's edge strength differs from its neighbours'. In a photo it hardly does, but
// the edges of blocks line up. A `power` over 1 stresses the strong edges.
double ColumnRoughness(const cv::Mat1f& levels, double power) {
  cv::Mat steps;
  cv::absdiff(levels.colRange(1, levels.cols), levels.colRange(0, levels.cols - 1), steps);
  cv::pow(steps, power, steps);
  cv::Mat1f edges;
  cv::reduce(steps, edges, 0, cv::REDUCE_SUM, CV_32F);
  double roughness = 0;
  for (int x = 1; x + 1 < edges.cols; ++x) {
    roughness += std::abs(edges(x) - (edges(x - 1) + edges(x + 1)) / 2);
  }
  return roughness / (cv::sum(edges)[0] + 1);
}

float GridRoughness(const cv::Mat1f& levels, double power) {
  return static_cast<float>(
      std::min(ColumnRoughness(levels, power), ColumnRoughness(levels.t(), power)));
}

// The middle of the face, in grey and not rotated, since resampling would smear JPEG blocks and
// noise. A large face is shrunk first, because its blocks and noise are too fine to matter.
cv::Mat UnturnedMiddle(const cv::Mat& bgr, const cv::Rect2f& box) {
  constexpr int kMostSide = 160;
  const cv::Rect middle =
      cv::Rect(BoxAround(CentreOf(box), box.size() * 0.7F)) & cv::Rect({}, bgr.size());
  if (std::min(middle.width, middle.height) < 2) return cv::Mat::zeros(2, 2, CV_8U);
  cv::Size size = middle.size();
  while (std::min(size.width, size.height) > kMostSide) size /= 2;
  cv::Mat grey;
  cv::cvtColor(Resized(bgr(middle), size), grey, cv::COLOR_BGR2GRAY);
  return grey;
}

// In grey levels. Immerkaer's kernel cancels smooth shading and straight edges, and its median
// response to noise is 4.05 deviations.
float Noise(const cv::Mat& grey) {
  const cv::Matx13f second_difference(1, -2, 1);
  cv::Mat response;
  cv::sepFilter2D(grey, response, CV_16S, second_difference, second_difference);
  cv::convertScaleAbs(response, response);
  return Levels(response, 2).Percentile(0.5) / 4.05F;
}

// The share of the embedder's crop, roughly, that lies outside the image. That part is black for
// everybody, so it makes different people look alike.
float Cropped(const Similarity& view, cv::Size image) {
  const float side = 3.2F * kInnerEyeDistance / view.Scale();
  const cv::Point2f centre = view.Inverse()(cv::Point2f(kInnerFaceSide / 2.0F, kInnerEyeRow + 5));
  return 1 - VisiblePart(BoxAround(centre, {side, side}), image).area() / (side * side);
}

// Shadow and glare are smooth in a photo too, so only skin between those counts.
float Texture(const cv::Mat1f& levels, const cv::Mat& fine, double shadow) {
  const cv::Mat1f detail = cv::abs(Smoothed(levels, 0.7) - fine);
  std::vector<float> skin;
  for (int i = 0; i < static_cast<int>(levels.total()); ++i) {
    if (levels(i) > shadow && levels(i) < kWhite) skin.push_back(detail(i));
  }
  if (skin.size() < levels.total() / 8) return 1;
  constexpr float kLostInRounding = 0.06F;  // It is most of a dim face's texture.
  return (Quantile(skin, 0.5) + kLostInRounding) /
         (Quantile(detail.reshape(1, 1), 0.9) + kLostInRounding);
}

// Looks for spectacle frames under the eyes. A morphological closing fills in any dark band that is
// thinner than its kernel, so the closed image less the original is the band.
float Rims(const cv::Mat& grey) {
  cv::Mat closed;
  cv::morphologyEx(grey, closed, cv::MORPH_CLOSE, cv::Mat::ones(13, 1, CV_8U));
  cv::Mat darkening;
  cv::divide(closed - grey, cv::Mat1f(closed) + 10, darkening, 1, CV_32F);
  const cv::Range under_eyes(19, 38);
  cv::Mat1f darkest;
  cv::reduce(Smoothed(darkening.rowRange(under_eyes), 1), darkest, 0, cv::REDUCE_MAX);
  // A wrinkle or a shadow is short, or under one eye only.
  const auto along = [&](int x) { return Quantile(darkest.colRange(x - 9, x + 10), 0.25); };
  return std::min(along(kEyeColumns[0]), along(kEyeColumns[1]));
}

// Veiling glare: the grey level that haze or lens flare has added to the whole face, estimated from
// how light its darkest parts are.
double Veil(const Levels& face) {
  constexpr double kUsualDarkest = 0.4;  // Of the highlight, at most.
  const double excess = face.Percentile(0.02) - kUsualDarkest * face.Percentile(0.95);
  return std::max(excess, 0.0) / (1 - kUsualDarkest);
}

// Each eye's edge strength is divided by the brightness of the cheek below it, so that a dark lens
// scores low and an eye on the shaded side does not. An eye in glare is skipped.
float EyeDetail(const cv::Mat& fine, const cv::Mat& coarse, const Levels& face) {
  const double veil = Veil(face);
  const double glare = std::min(kBurntOut, 0.93 * face.Percentile(0.95));
  cv::Mat across;
  cv::Mat down;
  const cv::Mat detail = fine - coarse;
  double least = 1;
  for (const int x : kEyeColumns) {
    const cv::Rect eye(x - 5, 12, 11, 5);
    const double cheek = cv::mean(coarse({x - 6, 28, 12, 10}))[0];
    if (std::min(cheek, cv::mean(fine(eye))[0]) > glare) continue;
    cv::Sobel(detail(eye), across, CV_32F, 1, 0);
    cv::Sobel(detail(eye), down, CV_32F, 0, 1);
    cv::magnitude(across, down, across);
    least = std::min(least, cv::mean(across)[0] / (std::max(cheek - veil, 0.0) + 4));
  }
  return static_cast<float>(least);
}

// Nostrils and the mouth's corners have vertical edges, while a mask's pleats are horizontal.
// Dividing by the local brightness keeps a shadow from counting as a mask.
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
  const cv::Mat inner = Warp(bgr, view, {kInnerFaceSide, kInnerFaceSide}, cv::BORDER_REPLICATE);
  cv::Mat grey;
  cv::cvtColor(inner, grey, cv::COLOR_BGR2GRAY);
  const float white = static_cast<float>(cv::countNonZero(grey >= kWhite)) / grey.total();
  const Levels histogram(grey);
  const cv::Mat1f levels = grey;
  // Even the fine image is smoothed, or a sensor's noise would pass for detail.
  const cv::Mat fine = Smoothed(levels, 1.1);
  const cv::Mat coarse = Smoothed(levels, 3);
  const cv::Mat middle = UnturnedMiddle(bgr, face.box);
  const Face upright = view(face);
  const auto darkest = static_cast<float>(histogram.Percentile(0.02));
  // A dark beard or mask must not count as shadow, so use the upper half's median if it is lighter.
  const int median = std::max(histogram.Percentile(0.5),
                              Levels(grey.rowRange(0, kInnerFaceSide / 2)).Percentile(0.5));
  const float contrast = histogram.Percentile(0.95) - darkest;
  return {.side = SideOf(face.box),
          .contrast = contrast,
          .shade = (median - darkest) / (contrast + 1),
          .haze = darkest / (darkest + contrast + 1),
          .noise = Noise(middle) / (contrast + 1),
          .white = white,
          .clipped = ClippedShare(inner) - white,
          .sharpness = Sharpness(fine, coarse),
          .resolution = Resolution(levels),
          .blockiness = GridRoughness(middle, 1),
          .pixelation = GridRoughness(middle, 2),
          .texture = Texture(levels, fine, darkest + contrast / 3),
          .turn = Turn(upright.landmarks),
          .eye_detail = EyeDetail(fine, coarse, histogram),
          .lower_detail = LowerDetail(fine, coarse),
          .rims = Rims(grey),
          .cropped = Cropped(view, bgr.size()),
          .breadth = upright.box.width / upright.box.height,
          .cut_off = IsCutOff(face.landmarks, kInnerEyeDistance / view.Scale(), bgr.size())};
}

}  // namespace lintel
