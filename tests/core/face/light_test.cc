#include "core/face/light.h"

#include <gtest/gtest.h>
#include <opencv2/core.hpp>

namespace lintel {
namespace {

cv::Mat3b EvenLevels(int lowest, int highest) {
  cv::Mat3b image(100, 100);
  cv::RNG(1).fill(image, cv::RNG::UNIFORM, lowest, highest + 1);
  return image;
}

TEST(Levels, CountsOnlyThePartGiven) {
  const cv::Mat1b image({2, 4}, {1, 2, 200, 200, 3, 4, 200, 200});
  EXPECT_EQ(Levels(image.colRange(0, 2)).Percentile(0.5), 2);
  EXPECT_EQ(Levels(image.colRange(0, 2)).Percentile(1), 4);
}

TEST(BrightenedFace, LiftsADimFaceAndLeavesABrightOne) {
  const cv::Rect all(0, 0, 100, 100);
  EXPECT_NEAR(Levels(BrightenedFace(EvenLevels(0, 20), all)).Percentile(0.5), 110, 5);
  EXPECT_EQ(cv::norm(BrightenedFace(EvenLevels(60, 255), all), EvenLevels(60, 255)), 0);
  EXPECT_EQ(cv::norm(BrightenedFace(EvenLevels(0, 0), all)), 0);
}

TEST(BrightenedScene, KeepsALitSpotInTheDark) {
  cv::Mat3b night = EvenLevels(0, 10);
  night(0, 0) = {100, 150, 180};
  const cv::Mat3b lifted = BrightenedScene(night, kLeastGamma);
  EXPECT_LT(lifted(0, 0)[1], lifted(0, 0)[2]);
  EXPECT_GT(Levels(lifted).Percentile(0.5), 50);
}

}  // namespace
}  // namespace lintel
