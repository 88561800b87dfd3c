#include "core/face/liveness.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/face/align.h"
#include "core/face/light.h"

namespace lintel {
namespace {

constexpr size_t kLivenessClasses = 3;
constexpr size_t kLiveClass = 1;
constexpr float kLeastLiveProbability = 0.5F;

// In face sides. With less around the face, prints begin to pass.
constexpr float kLeastContext = 1.7F;
constexpr double kColourContext = 2;
constexpr double kLightContext = 4;
// In grey levels: what rounding and JPEG leave in a tinted picture.
constexpr double kMostMonochromeResidual = 1.3;

}  // namespace

cv::Rect ContextSquare(const cv::Rect2f& box, double context, cv::Size image) {
  const int side =
      std::clamp(cvRound(SideOf(box) * context), 1, std::min(image.width, image.height));
  const cv::Point corner = BoxAround(CentreOf(box), cv::Size2f(side, side)).tl();
  return {std::clamp(corner.x, 0, image.width - side), std::clamp(corner.y, 0, image.height - side),
          side, side};
}

// Fits both chroma channels as cubics in the luma, and looks at what is left over.
bool IsMonochrome(const cv::Mat& bgr) {
  constexpr int kSide = 24;  // Averaging down to this removes a sensor's colour noise.
  cv::Mat3b samples;
  cv::cvtColor(Resized(bgr, {kSide, kSide}), samples, cv::COLOR_BGR2YCrCb);
  cv::Mat1d powers(kSide * kSide, 4);
  cv::Mat1d chroma(kSide * kSide, 2);
  for (int i = 0; i < powers.rows; ++i) {
    const cv::Vec3b& sample = samples(i / kSide, i % kSide);
    const double luma = sample[0] / 128.0 - 1;
    powers(i, 0) = 1;
    for (int k = 1; k < powers.cols; ++k) powers(i, k) = powers(i, k - 1) * luma;
    chroma(i, 0) = sample[1];
    chroma(i, 1) = sample[2];
  }
  cv::Mat1d tint;
  cv::solve(powers, chroma, tint, cv::DECOMP_SVD | cv::DECOMP_NORMAL);
  return cv::norm(powers * tint, chroma) / kSide <= kMostMonochromeResidual;
}

Refusal WhyLivenessCannotBeChecked(const cv::Mat& bgr, const Face& face) {
  if (IsMonochrome(bgr(ContextSquare(face.box, kColourContext, bgr.size())))) {
    return Refusal::kGreyImage;
  }
  if (std::min(bgr.cols, bgr.rows) < kLeastContext * SideOf(face.box)) return Refusal::kTightCrop;
  return Refusal::kNone;
}

absl::StatusOr<std::shared_ptr<const LivenessJudge>> LivenessJudge::Load(
    std::span<const Manifest> manifests, Networks& networks) {
  LINTEL_CHECK(!manifests.empty());
  auto judge = std::make_shared<LivenessJudge>();
  for (const Manifest& manifest : manifests) {
    const cv::Size size(manifest.input.side, manifest.input.side);
    ASSIGN_OR_RETURN(const Networks::List loaded, networks.Load(manifest, {{.input_size = size}}));
    if (loaded[0]->OutputSize(0) != kLivenessClasses) {
      return ModelMissing(manifest.name, "its output is not three probabilities");
    }
    judge->views_.push_back({loaded[0], manifest.context});
  }
  return judge;
}

absl::StatusOr<bool> LivenessJudge::IsLive(const cv::Mat& bgr, const Face& face) const {
  // Sampled without averaging, as in training: the networks read the texture that this keeps.
  const auto sample = [&](double context, cv::Size size) {
    cv::Mat square;
    cv::resize(bgr(ContextSquare(face.box, context, bgr.size())), square, size);
    return Turned(square, QuarterTurnsToUpright(face.landmarks));
  };
  // The networks lean on colour: left in a lamp's warm light, most prints pass.
  const cv::Scalar gains = DaylightGains(sample(kLightContext, {48, 48}));

  // All are taken first, because a network pushes the frame out of the cache.
  std::vector<cv::Mat> squares;
  for (const auto& [network, context] : views_) {
    cv::multiply(sample(context, network->InputSize()), gains, squares.emplace_back());
  }
  float sum = 0;
  for (size_t i = 0; i < views_.size(); ++i) {
    ASSIGN_OR_RETURN(const Network::Outputs outputs, views_[i].network->Run(squares[i]));
    sum += outputs[0][kLiveClass];
  }
  return sum / views_.size() > kLeastLiveProbability;
}

}  // namespace lintel
