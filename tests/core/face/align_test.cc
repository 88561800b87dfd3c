#include "core/face/align.h"

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include <algorithm>

namespace lintel {
namespace {

TEST(Resized, HalvesToTheSameBytesAsOpenCv) {
  for (const int type : {CV_8UC1, CV_8UC3}) {
    cv::Mat whole(50, 90, type);
    cv::RNG(1).fill(whole, cv::RNG::UNIFORM, 0, 256);
    for (const int width : {2, 3, 4, 7, 32, 34, 67, 89}) {
      const cv::Mat part = whole(cv::Rect(1, 3, width, 47));
      const cv::Size half = part.size() / 2;
      cv::Mat expected;
      cv::resize(part(cv::Rect({}, half * 2)), expected, half, 0, 0, cv::INTER_AREA);
      EXPECT_EQ(cv::norm(Resized(part, half), expected, cv::NORM_INF), 0) << width;
    }
  }
}

TEST(FitSimilarity, RecoversAPlantedTransform) {
  cv::RNG random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const Similarity planted{std::polar(random.uniform(0.1F, 8.0F), random.uniform(-3.1F, 3.1F)),
                             {random.uniform(-500.0F, 500.0F), random.uniform(-500.0F, 500.0F)}};
    const Landmarks from = FrontalLandmarks({100, 80}, 40);
    Landmarks to;
    std::ranges::transform(from, to.begin(), planted);

    const Similarity fitted = FitSimilarity(from, to);
    EXPECT_LT(std::abs(fitted.factor - planted.factor), 1e-4);
    EXPECT_LT(cv::norm(fitted.Inverse()(to[kNose]) - from[kNose]), 1e-2);
  }
}

TEST(Warp, PutsASpotWhereTheTransformSaysAtAnyScale) {
  const cv::Point spot(701, 433);
  for (const float scale : {2.0F, 0.8F, 0.5F, 0.23F, 0.06F}) {
    cv::Mat1b image(901, 1203, uint8_t{0});
    cv::circle(image, spot, cvRound(6 / scale), 255, cv::FILLED);
    const Similarity view = SimilarityThrough(spot, {20.25F, 30.5F}, std::polar(scale, 0.6F));

    const cv::Moments moments = cv::moments(Warp(image, view, {64, 64}, cv::BORDER_CONSTANT));
    EXPECT_NEAR(moments.m10 / moments.m00, 20.25, 0.1) << scale;
    EXPECT_NEAR(moments.m01 / moments.m00, 30.5, 0.1) << scale;
  }
}

TEST(Warp, AveragesDetailThatIsTooFineToKeep) {
  cv::Mat1b stripes;
  cv::repeat(cv::Mat1b({1, 2}, {0, 255}), 800, 400, stripes);
  const cv::Mat1b grey(32, 32, 128);
  const Similarity view = SimilarityThrough({400, 400}, {16, 16}, 0.13F);
  EXPECT_LE(cv::norm(Warp(stripes, view, {32, 32}, cv::BORDER_CONSTANT), grey, cv::NORM_INF), 1);
  EXPECT_LE(cv::norm(Resized(stripes, {32, 32}), grey, cv::NORM_INF), 1);
}

TEST(Warp, IsBlackBeyondTheImage) {
  const cv::Mat1b white(10, 10, 255);
  EXPECT_EQ(cv::countNonZero(Warp(white, {1, {5, 5}}, {32, 32}, cv::BORDER_CONSTANT)), 100);
  EXPECT_EQ(cv::countNonZero(Warp(white, {0.1F, {-900, 900}}, {32, 32}, cv::BORDER_CONSTANT)), 0);
}

TEST(Turned, MovesPixelsAsTurnOfSays) {
  cv::Mat1b image(30, 50, uint8_t{0});
  const cv::Point spot(7, 21);
  image(spot) = 255;
  for (int turns = 0; turns < 4; ++turns) {
    const Similarity turn = TurnOf(image.size(), turns);
    EXPECT_EQ(Turned(image, turns).at<uint8_t>(cv::Point(turn(spot))), 255) << turns;

    const Face upright{.box = {0, 0, 10, 20}, .landmarks = FrontalLandmarks({5, 5}, 4)};
    const Face fallen = turn.Inverse()(upright);
    EXPECT_EQ(QuarterTurnsToUpright(fallen.landmarks), turns);
    EXPECT_NEAR(fallen.box.width, turns % 2 == 0 ? 10 : 20, 1e-4);
  }
}

}  // namespace
}  // namespace lintel
