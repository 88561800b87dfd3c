#include "core/face/yunet.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numbers>

namespace lintel {
namespace {

constexpr float kLogTwo = std::numbers::ln2_v<float>;

// A 128 x 64 input, with proposals planted at stride 16, where the grid is 8 x 4.
class DecodeYuNetTest : public ::testing::Test {
 protected:
  DecodeYuNetTest() {
    for (const size_t cells : {128, 32, 8}) {
      for (const size_t values : {1, 1, 4, 10}) outputs_.emplace_back(cells * values);
    }
  }

  // A square of side 32, with every landmark at its centre.
  void Plant(cv::Point cell, float x_offset, float score) {
    const int i = cell.y * 8 + cell.x;
    outputs_[4][i] = score * score;
    outputs_[5][i] = 1;
    std::ranges::copy(std::array{x_offset, 0.0F, kLogTwo, kLogTwo}, &outputs_[6][4 * i]);
    for (int k = 0; k < 5; ++k) outputs_[7][10 * i + 2 * k] = x_offset;
  }

  std::vector<Face> Decode() const { return DecodeYuNet(outputs_, {128, 64}, 0.5F); }

 private:
  Network::Outputs outputs_;
};

TEST_F(DecodeYuNetTest, GivesSeparateFacesMostConfidentFirst) {
  Plant({1, 1}, 0, 0.6F);
  Plant({6, 2}, 0.5F, 0.9F);
  Plant({3, 3}, 0, 0.4F);
  const std::vector<Face> faces = Decode();
  ASSERT_EQ(faces.size(), 2);
  EXPECT_NEAR(faces[0].score, 0.9, 1e-6);
  EXPECT_EQ(cv::Rect(faces[0].box), cv::Rect(88, 16, 32, 32));
  EXPECT_EQ(cv::Point(faces[0].landmarks[kRightMouth]), cv::Point(104, 32));
  EXPECT_EQ(cv::Rect(faces[1].box), cv::Rect(0, 0, 32, 32));
}

TEST_F(DecodeYuNetTest, AveragesProposalsOfOneFace) {
  Plant({2, 2}, 0.25F, 0.8F);
  Plant({3, 2}, -0.5F, 0.8F);
  const std::vector<Face> faces = Decode();
  ASSERT_EQ(faces.size(), 1);
  EXPECT_NEAR(faces[0].landmarks[kNose].x, 38, 1e-4);
}

}  // namespace
}  // namespace lintel
