#include "core/face/colour.h"

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

namespace lintel {
namespace {

cv::Mat Blotches(int type) {
  cv::Mat coarse(12, 16, type);
  cv::RNG(1).fill(coarse, cv::RNG::UNIFORM, 0, 256);
  cv::Mat image;
  cv::resize(coarse, image, {640, 480});
  return image;
}

cv::Mat TintedBlotches(const cv::Matx31f& tint) {
  cv::Mat image;
  cv::transform(Blotches(CV_8UC1), image, tint);
  return image;
}

TEST(ColourRangeOf, SeesThroughATint) {
  for (const cv::Matx31f& tint :
       {cv::Matx31f(1, 1, 1), {0.6F, 0.8F, 1}, {0, 0, 0}, {1.1F, 1.5F, 2}, {1.6F, 2.4F, 1.4F}}) {
    EXPECT_EQ(ColourRangeOf(TintedBlotches(tint)), ColourRange::kNone);
  }
  EXPECT_EQ(ColourRangeOf(Blotches(CV_8UC3)), ColourRange::kFull);
}

TEST(ColourRangeOf, NoticesEqualUAndV) {
  cv::Mat same_red_and_blue;
  cv::transform(Blotches(CV_8UC3), same_red_and_blue, cv::Matx33f(1, 0, 0, 0, 1, 0, 1, 0, 0));
  EXPECT_EQ(ColourRangeOf(same_red_and_blue), ColourRange::kScrambled);
}

TEST(ColourRangeOf, NoticesUAndVReadAsEachOthersNeighbours) {
  cv::Mat striped = Blotches(CV_8UC3) / 2;
  for (int x = 0; x < striped.cols; x += 4) striped.colRange(x, x + 2) += cv::Scalar(30, 0, 24);
  for (int x = 0; x < 4; ++x) {
    EXPECT_EQ(ColourRangeOf(striped.colRange(x, 600)), ColourRange::kScrambled);
  }
}

TEST(ColourRangeOf, TakesNoNoiseForStripes) {
  cv::Mat noise(480, 640, CV_8UC3);
  cv::RNG(2).fill(noise, cv::RNG::UNIFORM, 0, 100);
  EXPECT_EQ(ColourRangeOf(Blotches(CV_8UC3) / 2 + noise), ColourRange::kFull);
}

TEST(SkinColour, GoesByHueAndNotByTone) {
  const cv::Scalar wall = cv::Scalar::all(140);
  for (const cv::Scalar& skin : {cv::Scalar(196, 210, 240), {110, 145, 200}, {34, 44, 66}}) {
    EXPECT_TRUE(IsPlainlySkin({skin, wall}));
    EXPECT_FALSE(CouldBeSkin(WithRedAndBlueSwapped({skin, wall})));
    const cv::Scalar blue_light(1.6, 1, 0.6);
    const FaceColours under_a_cast{skin.mul(blue_light), wall.mul(blue_light)};
    EXPECT_TRUE(CouldBeSkin(under_a_cast));
    EXPECT_FALSE(IsPlainlySkin(under_a_cast));
  }
}

TEST(Daylight, GivesTheSamePictureUnderAnyCast) {
  const auto relit = [](const cv::Scalar& cast) {
    cv::Mat scene;
    cv::multiply(Blotches(CV_8UC3), cast, scene);
    return Daylight({cv::Scalar(40, 50, 70).mul(cast), cv::mean(scene)}, 255).Relit(scene);
  };
  const cv::Mat plain = relit({0.7, 0.7, 0.7});
  for (const cv::Scalar& cast : {cv::Scalar(1, 0.7, 0.5), {0.5, 0.7, 1}, {1, 0.7, 1}}) {
    EXPECT_LT(cv::norm(relit(cast), plain, cv::NORM_L1) / (3 * plain.total()), 1);
  }
}

}  // namespace
}  // namespace lintel
