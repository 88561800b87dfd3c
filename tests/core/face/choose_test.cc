#include "core/face/choose.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace lintel {
namespace {

Face FaceAt(float x, float side) { return {.box = BoxAround({x, 240}, {side, side})}; }

// The chosen face's position in a 640 x 480 frame, which must not depend on the faces' order.
std::optional<float> ChosenX(std::vector<Face> faces) {
  const std::optional<Face> chosen = ChooseFace(faces, {640, 480});
  std::ranges::reverse(faces);
  const std::optional<Face> again = ChooseFace(faces, {640, 480});
  EXPECT_EQ(chosen.value_or(Face{}).box, again.value_or(Face{}).box);
  return chosen ? std::optional(CentreOf(chosen->box).x) : std::nullopt;
}

TEST(ChooseFace, TakesALoneFaceAnywhere) {
  EXPECT_EQ(ChosenX({FaceAt(10, 40)}), 10);
  EXPECT_EQ(ChosenX({}), std::nullopt);
}

TEST(ChooseFace, IgnoresBystandersEvenAtTheCentre) {
  EXPECT_EQ(ChosenX({FaceAt(100, 200), FaceAt(320, 120), FaceAt(450, 120)}), 100);
}

TEST(ChooseFace, PrefersTheCentralOfTwoAlike) {
  EXPECT_EQ(ChosenX({FaceAt(320, 150), FaceAt(560, 140)}), 320);
}

TEST(ChooseFace, NeverPassesOverSomebodyNearer) {
  EXPECT_EQ(ChosenX({FaceAt(320, 140), FaceAt(560, 150)}), std::nullopt);
}

TEST(ChooseFace, RefusesTwoSideBySide) {
  EXPECT_EQ(ChosenX({FaceAt(200, 160), FaceAt(440, 140)}), std::nullopt);
}

TEST(ChooseFace, CountsOnlyWhatIsInTheFrame) {
  EXPECT_EQ(ChosenX({FaceAt(320, 150), FaceAt(700, 260)}), 320);
}

}  // namespace
}  // namespace lintel
