#include "core/features/classic/classic_features.h"

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/error.h"
#include "core/features/classic/gabor.h"
#include "core/features/classic/lbp.h"

namespace lintel {
namespace {

constexpr int kPixelSide = 64;
// In grey levels. Far below the darkest real photo, far above the rounding of a resize.
constexpr double kFlatDeviation = 0.02;

// In floats, because rounding to 8 bits again would erase the texture of a face in shadow.
std::optional<cv::Mat1f> ResizedUnlessFlat(const cv::Mat& grey_crop, int side) {
  LINTEL_CHECK(grey_crop.type() == CV_8UC1 && !grey_crop.empty());
  cv::Mat1f image;
  grey_crop.convertTo(image, CV_32F);
  const bool shrinks = image.rows >= side && image.cols >= side;
  cv::resize(image, image, {side, side}, 0, 0, shrinks ? cv::INTER_AREA : cv::INTER_CUBIC);
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(image, mean, deviation);
  if (deviation[0] < kFlatDeviation) return std::nullopt;
  return image;
}

}  // namespace

std::optional<Template> ClassicFeatures(Features kind, const cv::Mat& grey_crop) {
  LINTEL_CHECK(kind != Features::kEmbedding);
  static_assert(kGaborSide == kLbpSide);
  const auto image = ResizedUnlessFlat(grey_crop, kind == Features::kPixel ? kPixelSide : kLbpSide);
  if (!image) return std::nullopt;
  if (kind == Features::kLbp) {
    Template roots = LbpCounts(*image);
    cv::sqrt(roots, roots);
    return Standardised(std::move(roots));
  }
  if (kind == Features::kGabor) return Standardised(GaborMagnitudes(*image));
  return Standardised(Template(image->begin(), image->end()));
}

size_t ClassicFeatureSize(Features kind) {
  LINTEL_CHECK(kind != Features::kEmbedding);
  if (kind == Features::kLbp) return kLbpSize;
  return kind == Features::kGabor ? kGaborSize : kPixelSide * kPixelSide;
}

// Undoes the standardising and the square root. Some bin is always empty, which gives the shift,
// and the counts add up to the number of pixels, which gives the scale.
Template PlainLbpCounts(Template lbp) {
  const float empty = std::ranges::min(lbp);
  for (float& value : lbp) value = (value - empty) * (value - empty);
  const double scale = kLbpSide * kLbpSide / cv::sum(lbp)[0];
  for (float& value : lbp) value = std::round(value * scale);
  return lbp;
}

std::optional<Template> Standardised(Template values) {
  cv::Mat1f view(1, static_cast<int>(values.size()), values.data());
  view -= cv::mean(view);
  const double length = cv::norm(view);
  if (!std::isnormal(length)) return std::nullopt;
  view /= length;
  return values;
}

}  // namespace lintel
