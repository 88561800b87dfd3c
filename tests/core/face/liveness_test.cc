#include "core/face/liveness.h"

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

TEST(ContextSquare, ShiftsAndShrinksToFit) {
  EXPECT_EQ(ContextSquare({280, 140, 80, 125}, 2, {640, 480}), cv::Rect(220, 102, 200, 200));
  EXPECT_EQ(ContextSquare({-20, 400, 100, 100}, 2, {640, 480}), cv::Rect(0, 280, 200, 200));
  EXPECT_EQ(ContextSquare({220, 140, 200, 200}, 4, {640, 480}), cv::Rect(80, 0, 480, 480));
}

TEST(IsMonochrome, SeesThroughATint) {
  EXPECT_TRUE(IsMonochrome(TintedBlotches({1, 1, 1})));
  EXPECT_TRUE(IsMonochrome(TintedBlotches({0.6F, 0.8F, 1})));
  EXPECT_TRUE(IsMonochrome(TintedBlotches({0, 0, 0})));
  EXPECT_FALSE(IsMonochrome(Blotches(CV_8UC3)));
}

TEST(WhyLivenessCannotBeChecked, NeedsColourAndRoomAroundTheFace) {
  const Face near{.box = BoxAround({320, 240}, {200, 200})};
  const Face filling{.box = BoxAround({320, 240}, {300, 300})};
  EXPECT_EQ(WhyLivenessCannotBeChecked(Blotches(CV_8UC3), near), Refusal::kNone);
  EXPECT_EQ(WhyLivenessCannotBeChecked(Blotches(CV_8UC3), filling), Refusal::kTightCrop);

  // A coloured caption does not make a grey frame checkable.
  cv::Mat captioned = TintedBlotches({1, 1, 1});
  captioned.rowRange(0, 30) = cv::Scalar(0, 0, 255);
  EXPECT_EQ(WhyLivenessCannotBeChecked(captioned, near), Refusal::kGreyImage);
}

}  // namespace
}  // namespace lintel
