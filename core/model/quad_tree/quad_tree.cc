#include "core/model/quad_tree/quad_tree.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <utility>

#include "core/base/error.h"
#include "core/model/quad_tree/subspace.h"

namespace lintel {
namespace {

// Eq. 3: scales the values to 0..255. The paper prints it with the maximum subtracted, not the
// minimum.
Eigen::ArrayXd Stretched(const Eigen::ArrayXd& values) {
  const double range = values.maxCoeff() - values.minCoeff();
  return (values - values.minCoeff()) * (range > 0 ? 255 / range : 0);
}

double Variance(const Eigen::ArrayXd& image, const Square& square) {
  const auto region = Eigen::Map<const Eigen::ArrayXXd>(image.data(), kTreeSide, kTreeSide)
                          .block(square.x, square.y, square.side, square.side);
  return (region - region.mean()).square().mean();
}

void Split(const Eigen::ArrayXd& image, const Square& square, double limit, QuadTree& leaves) {
  if (square.side == 1 || Variance(image, square) <= limit) {
    leaves.push_back(square);
    return;
  }
  const int half = square.side / 2;
  for (const int y : {square.y, square.y + half}) {
    for (const int x : {square.x, square.x + half}) Split(image, {x, y, half}, limit, leaves);
  }
}

}  // namespace

Eigen::MatrixXf EqualisedFaces(std::span<const Template* const> templates) {
  constexpr int kStride = 2 * kTreeSide;
  Eigen::MatrixXf faces(templates.size(), kTreePixels);
  for (size_t face = 0; face < templates.size(); ++face) {
    LINTEL_CHECK(templates[face]->size() == kTreeTemplateSize);
    std::array<std::pair<float, int>, kTreePixels> levels;
    for (int i = 0; i < kTreePixels; ++i) {
      const float* cell = templates[face]->data() + 2 * (i / kTreeSide * kStride + i % kTreeSide);
      levels[i] = {cell[0] + cell[1] + cell[kStride] + cell[kStride + 1], i};
    }
    std::ranges::sort(levels);
    // Equal levels share the mean of their ranks.
    for (int first = 0, end = 1; first < kTreePixels; first = end++) {
      while (end < kTreePixels && levels[end].first == levels[first].first) ++end;
      for (int i = first; i < end; ++i) {
        faces(face, levels[i].second) = (first + end) / (2.0F * kTreePixels);
      }
    }
  }
  return faces;
}

Eigen::ArrayXd DiscriminantTemplate(const Eigen::MatrixXf& faces, std::span<const int> classes) {
  const Scatter scatter = SplitScatter(faces, classes);
  const Eigen::ArrayXd between = scatter.between.colwise().squaredNorm().cast<double>();
  if (!scatter.has_within) return Stretched(between);
  const Eigen::ArrayXd within = scatter.within.colwise().squaredNorm().cast<double>();
  // A pixel that happens not to vary within any class must not flatten all the others.
  return Stretched(between / within.max(0.01 * within.mean()));
}

QuadTree Decompose(const Eigen::ArrayXd& image, double split_threshold) {
  const Square whole{0, 0, kTreeSide};
  QuadTree leaves;
  Split(image, whole, split_threshold * Variance(image, whole), leaves);
  return leaves;
}

std::vector<QuadTree> GrowTrees(const Eigen::ArrayXd& discriminant,
                                const QuadTreeOptions& options) {
  // The standard fixes this generator's output, but not its distributions'.
  std::mt19937_64 generator(options.seed);
  std::vector<QuadTree> trees;
  for (int i = 0; i < options.trees; ++i) {
    Eigen::ArrayXd random(kTreePixels);
    for (double& value : random) value = static_cast<double>(generator() >> 11);
    random = Stretched(random);
    // Eq. 4. The paper stretches this too, which cannot change a ratio of variances.
    const Eigen::ArrayXd blend =
        (discriminant + options.alpha * random) / (discriminant + random).max(1e-9);
    trees.push_back(Decompose(blend, options.split_threshold));
  }
  return trees;
}

Eigen::MatrixXf HalveLeaves(const QuadTree& tree, const Eigen::MatrixXf& faces) {
  Eigen::Index size = 0;
  for (const Square& leaf : tree) size += std::max(1, leaf.side * leaf.side / 4);
  Eigen::MatrixXf halved(faces.rows(), size);
  Eigen::Index next = 0;
  const auto pixel = [&](int x, int y) { return faces.col(y * kTreeSide + x); };
  for (const Square& leaf : tree) {
    if (leaf.side == 1) {
      halved.col(next++) = pixel(leaf.x, leaf.y);
      continue;
    }
    for (int y = leaf.y; y < leaf.y + leaf.side; y += 2) {
      for (int x = leaf.x; x < leaf.x + leaf.side; x += 2) {
        halved.col(next++) =
            (pixel(x, y) + pixel(x + 1, y) + pixel(x, y + 1) + pixel(x + 1, y + 1)) / 4;
      }
    }
  }
  return halved;
}

}  // namespace lintel
