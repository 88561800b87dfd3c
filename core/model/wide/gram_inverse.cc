#include "core/model/wide/gram_inverse.h"

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>

#include "core/model/wide/dot_products.h"

namespace lintel {

Eigen::MatrixXd GramMatrix(std::span<const float* const> columns, size_t size) {
  constexpr size_t kTile = 16;  // These stay in the cache while the others stream past.
  Eigen::MatrixXd gram(columns.size(), columns.size());
  for (size_t first = 0; first < columns.size(); first += kTile) {
    const auto tile = columns.subspan(first, std::min(kTile, columns.size() - first));
    for (size_t j = first; j < columns.size(); ++j) {
      DotProducts(tile, {columns[j], size}, &gram(first, j));
    }
  }
  gram.triangularView<Eigen::StrictlyLower>() = gram.transpose();
  return gram;
}

Eigen::MatrixXd SolveRidge(Eigen::MatrixXd matrix, double ridge, Eigen::MatrixXd right) {
  matrix.diagonal().array() += ridge;
  Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(matrix).solveInPlace(right);
  return right;
}

GramInverse::GramInverse(const Eigen::MatrixXd& gram)
    : storage_(SolveRidge(gram, kWideRidge, Eigen::MatrixXd::Identity(gram.rows(), gram.cols()))),
      size_(gram.rows()) {
  storage_.triangularView<Eigen::StrictlyUpper>() = storage_.transpose();
}

// Eq. 11-13 with d = X+ x and c = x - X d. The ridge keeps c from being 0, so the first branch of
// eq. 12 always applies, and in terms of H it is
//
//   [H 0; 0 0] + v v',   v = [-d; 1] / sqrt(c'c),   d = H X'x,   c'c = x'x + lambda - x'X d.
void GramInverse::Append(const Eigen::VectorXd& products) {
  constexpr Eigen::Index kGrowth = 64;
  const Eigen::Index n = size_;
  Eigen::VectorXd v(n + 1);
  v.head(n).noalias() = -matrix() * products.head(n);
  v(n) = 1;
  v /= std::sqrt(products.dot(v) + kWideRidge);

  if (storage_.rows() == n) storage_.conservativeResize(n + kGrowth, n + kGrowth);
  auto grown = storage_.topLeftCorner(n + 1, n + 1);
  grown.row(n).setZero();
  grown.col(n).setZero();
  grown.noalias() += v * v.transpose();
  size_ = n + 1;
}

// The same step backwards: H -= H[:,j] H[j,:] / H[j,j] leaves row and column j zero.
void GramInverse::Remove(Eigen::Index column) {
  auto h = storage_.topLeftCorner(size_, size_);
  const Eigen::VectorXd v = h.col(column) / std::sqrt(h(column, column));
  h.noalias() -= v * v.transpose();
  --size_;
  h.col(column) = h.col(size_);
  h.row(column) = h.row(size_);
}

}  // namespace lintel
