#include "core/face/surround.h"

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

namespace lintel {
namespace {

cv::Mat Busy(cv::Size size, int most = 256) {
  cv::Mat3b image(size);
  cv::RNG(1).fill(image, cv::RNG::UNIFORM, 0, most);
  return image;
}

TEST(ContextSquare, ShiftsAndShrinksToFit) {
  EXPECT_EQ(ContextSquare({280, 140, 80, 125}, 2, {640, 480}), cv::Rect(220, 102, 200, 200));
  EXPECT_EQ(ContextSquare({-20, 400, 100, 100}, 2, {640, 480}), cv::Rect(0, 280, 200, 200));
  EXPECT_EQ(ContextSquare({220, 140, 200, 200}, 4, {640, 480}), cv::Rect(80, 0, 480, 480));
}

TEST(ContextSquare, ReachesPastTheLongEdgesOfANarrowPicture) {
  EXPECT_EQ(ContextSquare({220, 80, 200, 200}, 4, {640, 360}), cv::Rect(95, -45, 450, 450));
}

TEST(HasRoomAround, TakesLessOneWayForMoreTheOther) {
  const cv::Rect2f face(0, 0, 100, 100);
  EXPECT_TRUE(HasRoomAround(face, {171, 171}));
  EXPECT_FALSE(HasRoomAround(face, {160, 213}));
  EXPECT_TRUE(HasRoomAround(face, {145, 230}));
  EXPECT_FALSE(HasRoomAround(face, {135, 1000}));
}

TEST(WithoutBlackBars, FindsAnyBarsEvenUnderACaption) {
  cv::RNG random(2);
  for (int trial = 0; trial < 50; ++trial) {
    const auto bar = [&] { return random.uniform(0, 2) * random.uniform(1, 90); };
    const cv::Rect picture(cv::Point(bar(), bar()), cv::Size(320, 240));
    cv::Mat frame;
    cv::copyMakeBorder(Busy(picture.size()), frame, picture.y, bar(), picture.x, bar(),
                       cv::BORDER_CONSTANT, cv::Scalar::all(trial % 2 == 0 ? 0 : 16));
    if (picture.y > 20) frame({10, 5, 60, 10}) = cv::Scalar::all(255);
    EXPECT_EQ(WithoutBlackBars(frame, cv::Rect(100, 80, 80, 80) + picture.tl()), picture) << trial;
  }
}

TEST(WithoutBlackBars, KeepsADarkRoomAndAlwaysTheMiddleOfTheFace) {
  const cv::Rect face(100, 80, 80, 80);
  EXPECT_EQ(WithoutBlackBars(Busy({320, 240}, 24), face), cv::Rect(0, 0, 320, 240));
  EXPECT_EQ(WithoutBlackBars(cv::Mat::zeros(240, 320, CV_8UC3), face), cv::Rect(120, 100, 40, 40));
}

// What is left of a bar would count as room around the face, where a print's edges could show.
TEST(WithoutBlackBars, RemovesAllOfABarThatCutsTheFace) {
  cv::Mat frame;
  cv::copyMakeBorder(Busy({320, 240}), frame, 40, 40, 0, 0, cv::BORDER_CONSTANT);
  EXPECT_EQ(WithoutBlackBars(frame, cv::Rect(100, 25, 80, 80)), cv::Rect(0, 40, 320, 240));
}

}  // namespace
}  // namespace lintel
