#include "core/features/classic_extractor.h"

#include <opencv2/imgproc.hpp>

#include <array>
#include <span>

#include "core/base/error.h"
#include "core/face/align.h"
#include "core/features/classic/classic_features.h"

namespace lintel {
namespace {

class ClassicExtractor final : public Extractor {
 public:
  explicit ClassicExtractor(Features kind) : kind_(kind) {}

  cv::Mat Crop(const cv::Mat& bgr, const Landmarks& landmarks) const override {
    const std::array<cv::Point2f, 2> eyes = {{{29, 34}, {99, 34}}};
    return Warp(bgr, FitSimilarity(std::span(landmarks).first(2), eyes), {128, 128},
                cv::BORDER_REPLICATE);
  }

  absl::StatusOr<std::optional<Template>> Extract(const cv::Mat& crop) const override {
    cv::Mat grey;
    cv::cvtColor(crop, grey, cv::COLOR_BGR2GRAY);
    return ClassicFeatures(kind_, grey);
  }

  size_t Size() const override { return ClassicFeatureSize(kind_); }

  std::string Recipe() const override {
    if (kind_ == Features::kLbp) return "lbp-1";
    return kind_ == Features::kGabor ? "gabor-1" : "pixel-1";
  }

 private:
  const Features kind_;
};

}  // namespace

std::shared_ptr<const Extractor> MakeClassicExtractor(Features kind) {
  LINTEL_CHECK(kind != Features::kEmbedding);
  return std::make_shared<ClassicExtractor>(kind);
}

}  // namespace lintel
