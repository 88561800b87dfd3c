#include "core/face/quality.h"

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include "core/face/align.h"
#include "core/face/gates.h"

namespace lintel {
namespace {

cv::Mat Speckles() {
  cv::Mat3b image(200, 200);
  cv::RNG(1).fill(image, cv::RNG::UNIFORM, 0, 256);
  return image;
}

Face FrontalFace(float x = 100) {
  return {.box = BoxAround({x, 100}, {90, 120}), .landmarks = FrontalLandmarks({x, 85}, 40)};
}

Refusal EnrolmentFault(const cv::Mat& image, const Face& face) {
  return FirstFault(MeasureQuality(image, face), kEnrolmentLimits);
}

TEST(Quality, ANoseOffTheMidlineIsATurn) {
  Face face = FrontalFace();
  EXPECT_EQ(EnrolmentFault(Speckles(), face), Refusal::kNone);
  face.landmarks[kNose].x += 18;
  EXPECT_EQ(EnrolmentFault(Speckles(), face), Refusal::kTurned);
}

TEST(Quality, ATiltIsNoTurn) {
  const Similarity tilt = SimilarityThrough({100, 100}, {100, 100}, std::polar(1.0F, 0.7F));
  EXPECT_NEAR(MeasureQuality(Speckles(), tilt(FrontalFace())).turn, 0, 1e-3);
}

TEST(Quality, AnEyeBeyondTheEdgeStopsOnlyEnrolment) {
  const Quality quality = MeasureQuality(Speckles(), FrontalFace(18));
  EXPECT_EQ(FirstFault(quality, kEnrolmentLimits), Refusal::kCutOff);
  EXPECT_EQ(FirstFault(quality, kProbeLimits), Refusal::kNone);
}

TEST(Quality, NamesSizeThenLightThenBlur) {
  Quality quality;
  EXPECT_EQ(FirstFault(quality, kProbeLimits), Refusal::kFaceTooSmall);
  quality.side = 100;
  EXPECT_EQ(FirstFault(quality, kProbeLimits), Refusal::kTooDark);
  quality.contrast = 100;
  EXPECT_EQ(FirstFault(quality, kProbeLimits), Refusal::kBlurred);
}

TEST(Quality, ABlankEyeIsCoveredUnlessTheLightHidesIt) {
  const auto fault = [](const cv::Mat& image, int level, int rows) {
    image({70, 75, 22, rows}) = cv::Scalar::all(level);
    return EnrolmentFault(image, FrontalFace());
  };
  EXPECT_EQ(fault(Speckles(), 125, 20), Refusal::kCovered);
  EXPECT_EQ(fault(Speckles() * 0.4 + cv::Scalar::all(170), 221, 45), Refusal::kNone);
}

TEST(Quality, AFaceThatIsMostlyWhiteIsTooBrightToEnrolOrCheck) {
  const Quality quality = MeasureQuality(Speckles() + cv::Scalar::all(220), FrontalFace());
  EXPECT_EQ(FirstFault(quality, kEnrolmentLimits), Refusal::kTooBright);
  EXPECT_EQ(FirstFault(quality, kLiveProbeLimits), Refusal::kTooBright);
  EXPECT_EQ(FirstFault(quality, kProbeLimits), Refusal::kNone);
}

TEST(Quality, DarkerSkinMeasuresTheSame) {
  cv::Mat light;
  cv::GaussianBlur(Speckles(), light, {}, 0.8);
  const Quality of_light = MeasureQuality(light, FrontalFace());
  const Quality of_dark = MeasureQuality(light / 3, FrontalFace());
  for (const auto measure : {&Quality::shade, &Quality::haze, &Quality::sharpness,
                             &Quality::resolution, &Quality::eye_detail, &Quality::lower_detail}) {
    EXPECT_NEAR(of_dark.*measure / of_light.*measure, 1, 0.15);
  }
  EXPECT_EQ(FirstFault(of_dark, kEnrolmentLimits), Refusal::kNone);
}

TEST(Degradation, IsNoneForASoundPictureAndGrowsWithEachFault) {
  Quality quality{.side = 150, .resolution = 0.35F, .breadth = 0.77F};
  EXPECT_EQ(Degradation(quality), 0);
  double before = 0;
  for (const auto fault : {&Quality::haze, &Quality::noise, &Quality::white, &Quality::blockiness,
                           &Quality::cropped, &Quality::rims, &Quality::breadth}) {
    quality.*fault = 0.9F;
    EXPECT_GT(Degradation(quality), before);
    before = Degradation(quality);
  }
}

TEST(Quality, ABlankLowerFaceMayBeCovered) {
  cv::Mat image = Speckles();
  EXPECT_FALSE(MayBeCovered(MeasureQuality(image, FrontalFace())));
  image.rowRange(100, 200) = cv::Scalar::all(200);
  EXPECT_TRUE(MayBeCovered(MeasureQuality(image, FrontalFace())));
}

}  // namespace
}  // namespace lintel
