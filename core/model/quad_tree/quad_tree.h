#pragma once

#include <Eigen/Core>

#include <span>
#include <vector>

#include "core/base/types.h"

// Equation numbers are those of Zhang, Liang and Matsuyama's Random Quad-Tree paper. A set of faces
// is a matrix with a row a face, and a face is 32 x 32 pixels, row by row.

namespace lintel {

inline constexpr int kTreeSide = 32;
inline constexpr int kTreePixels = kTreeSide * kTreeSide;
inline constexpr size_t kTreeTemplateSize = 4 * kTreePixels;

// The paper's faces from pixel templates: halved to 32 x 32, then histogram-equalised to 0..1.
Eigen::MatrixXf EqualisedFaces(std::span<const Template* const> templates);

// T of eq. 2: between-class over within-class scatter, pixel by pixel, stretched to 0..255. Where
// nobody has two different photos it is the between-class scatter alone. Classes count from 0.
Eigen::ArrayXd DiscriminantTemplate(const Eigen::MatrixXf& faces, std::span<const int> classes);

struct Square {
  int x = 0;
  int y = 0;
  int side = 0;

  bool operator==(const Square&) const = default;
};

// A tree is its leaves, which tile the face.
using QuadTree = std::vector<Square>;

// Eq. 5: splits every square whose variance exceeds `split_threshold` times the whole image's.
QuadTree Decompose(const Eigen::ArrayXd& image, double split_threshold);

// Eq. 3-5: decomposes L random blends of the template. The same on every platform.
std::vector<QuadTree> GrowTrees(const Eigen::ArrayXd& discriminant, const QuadTreeOptions& options);

// The faces with each leaf resized to half its side. A one-pixel leaf is kept.
Eigen::MatrixXf HalveLeaves(const QuadTree& tree, const Eigen::MatrixXf& faces);

}  // namespace lintel
