#include "core/model/quad_tree/quad_tree.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/model/quad_tree/subspace.h"

namespace lintel {
namespace {

TEST(EqualisedFaces, KeepOnlyTheOrderOfTheLevels) {
  Template ramp(kTreeTemplateSize);
  Template halves(kTreeTemplateSize);
  for (int i = 0; i < 4096; ++i) {
    const int cell = i / 128 * 32 + i % 64 / 2;
    ramp[i] = std::exp(cell / 100.0F);
    halves[i] = cell < 512 ? 3 : -8;
  }
  const Eigen::MatrixXf faces = EqualisedFaces(std::vector<const Template*>{&ramp, &halves});
  for (int i = 0; i < kTreePixels; ++i) {
    ASSERT_FLOAT_EQ(faces(0, i), (i + 0.5) / 1024);
    ASSERT_FLOAT_EQ(faces(1, i), i < 512 ? 0.75 : 0.25);
  }
}

TEST(DiscriminantTemplate, IsTheRatioOfScattersOrWithOnePhotoEachTheBetweenScatter) {
  Eigen::MatrixXf faces(4, 3);
  faces << 0, 0, 0,  //
      2, 2, 2,       //
      0, 2, 4,       //
      2, 4, 6;
  const Eigen::ArrayXd ratio = DiscriminantTemplate(faces, std::vector{0, 0, 1, 1});
  EXPECT_TRUE(ratio.isApprox(Eigen::Array3d(0, 1, 4) * 255 / 4)) << ratio;
  const Eigen::ArrayXd between = DiscriminantTemplate(faces, std::vector{0, 1, 2, 3});
  EXPECT_TRUE(between.isApprox((Eigen::Array3d(4, 8, 20) - 4) * 255 / 16, 1e-6)) << between;
}

TEST(Decompose, SplitsOnlyTowardsDetail) {
  Eigen::ArrayXd image = Eigen::ArrayXd::Zero(kTreePixels);
  EXPECT_EQ(Decompose(image, 0.5), (QuadTree{{0, 0, 32}}));
  image(3 * kTreeSide + 20) = 1;
  const QuadTree tree = Decompose(image, 0.5);
  EXPECT_EQ(tree.size(), 3 * 5 + 1);
  EXPECT_EQ(std::ranges::count(tree, Square{20, 3, 1}), 1);
  EXPECT_EQ(std::ranges::count(tree, Square{0, 16, 16}), 1);
  EXPECT_EQ(Decompose(image, 1).size(), 1);
}

TEST(GrowTrees, AreSeededDiverseAndTileTheFace) {
  const Eigen::ArrayXd discriminant = Eigen::ArrayXd::LinSpaced(kTreePixels, 0, 255);
  const std::vector<QuadTree> trees = GrowTrees(discriminant, {});
  ASSERT_EQ(trees.size(), 20);
  EXPECT_EQ(trees, GrowTrees(discriminant, {}));
  EXPECT_NE(trees, GrowTrees(discriminant, {.seed = 1}));
  EXPECT_NE(trees[0], trees[1]);
  for (const QuadTree& tree : trees) {
    Eigen::ArrayXXi cover = Eigen::ArrayXXi::Zero(kTreeSide, kTreeSide);
    for (const Square& leaf : tree) cover.block(leaf.x, leaf.y, leaf.side, leaf.side) += 1;
    EXPECT_TRUE((cover == 1).all());
  }
}

TEST(HalveLeaves, AveragesFoursAndKeepsSinglePixels) {
  const Eigen::MatrixXf face = Eigen::RowVectorXf::LinSpaced(kTreePixels, 0, kTreePixels - 1);
  Eigen::MatrixXf expected(1, 6);
  expected << 37, 16.5, 24.5, 26.5, 88.5, 90.5;
  EXPECT_EQ(HalveLeaves({{5, 1, 1}, {0, 0, 2}, {8, 0, 4}}, face), expected);
}

TEST(PrincipalAxes, FindPlantedAxesFromFewRowsOrMany) {
  for (const int count : {3, 9}) {
    Eigen::MatrixXf rows = Eigen::MatrixXf::Zero(count, 5);
    rows(0, 1) = 2;
    rows.row(2) << 0, 0, 3, 4, 0;
    const Spectrum principal = PrincipalAxes(rows, 4);
    ASSERT_EQ(principal.values.size(), 2);
    EXPECT_NEAR(principal.values(0), 25, 1e-4);
    EXPECT_NEAR(principal.values(1), 4, 1e-4);
    EXPECT_NEAR(std::abs(principal.vectors(3, 0)), 0.8, 1e-5);
    EXPECT_NEAR(std::abs(principal.vectors(1, 1)), 1, 1e-5);
    EXPECT_EQ(PrincipalAxes(rows, 1).vectors.cols(), 1);
  }
}

TEST(SubspaceClassifier, IgnoresWhatVariesWithinAClass) {
  Eigen::MatrixXf samples(4, 2);
  samples << -9, 1, 3, 1, -3, -1, 9, -1;
  Eigen::MatrixXf probes(2, 2);
  probes << 9, 2, -9, -2;  // Each is nearest to a sample of the wrong class.
  for (const auto recipe : {SubspaceRecipe::kPaper, SubspaceRecipe::kServed}) {
    const SubspaceClassifier classifier(samples, std::vector{0, 0, 1, 1}, PrincipalAxes(samples, 2),
                                        recipe);
    const Eigen::MatrixXf distances = classifier.Distances(probes);
    EXPECT_LT(distances(0, 0), distances(0, 1));
    EXPECT_LT(distances(1, 1), distances(1, 0));
  }
}

TEST(Vote, TheMajorityWinsAndDistanceBreaksTies) {
  Eigen::MatrixXd tally = Eigen::MatrixXd::Zero(1, 2);
  Vote(Eigen::RowVector2f(10, 11), tally);
  Vote(Eigen::RowVector2f(1000, 0), tally);
  EXPECT_GT(tally(1), tally(0));
  Vote(Eigen::RowVector2f(10, 11), tally);
  EXPECT_GT(tally(0), tally(1));
}

}  // namespace
}  // namespace lintel
