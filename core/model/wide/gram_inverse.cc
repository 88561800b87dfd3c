#include "core/model/wide/gram_inverse.h"

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>
#include <utility>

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

GramInverse::GramInverse(const Eigen::MatrixXd& gram) {
  Eigen::MatrixXd h =
      SolveRidge(gram, kWideRidge, Eigen::MatrixXd::Identity(gram.rows(), gram.cols()));
  h.triangularView<Eigen::StrictlyUpper>() = h.transpose();
  matrix_ = std::make_shared<Eigen::MatrixXd>(std::move(h));
}

// Eq. 11-13 with d = X+ x and c = x - X d. The ridge keeps c from being 0, so the first branch of
// eq. 12 always applies, and in terms of H it is
//
//   [H 0; 0 0] + v v',   v = [-d; 1] / sqrt(c'c),   d = H X'x,   c'c = x'x + lambda - x'X d.
void GramInverse::Append(const Eigen::VectorXd& products) {
  const Eigen::MatrixXd& h = matrix();
  const Eigen::Index n = h.rows();
  Eigen::VectorXd v(n + 1);
  v << -(h * products.head(n)), 1;
  v /= std::sqrt(products.dot(v) + kWideRidge);

  auto grown = std::make_shared<Eigen::MatrixXd>(n + 1, n + 1);
  for (Eigen::Index j = 0; j < n; ++j) grown->col(j) << h.col(j) + v(j) * v.head(n), v(j) * v(n);
  grown->col(n) = v(n) * v;
  matrix_ = std::move(grown);
}

// The same step backwards: H - H[:,j] H[j,:] / H[j,j] has row and column j zero.
void GramInverse::Remove(Eigen::Index column) {
  const Eigen::MatrixXd& h = matrix();
  const Eigen::Index last = h.rows() - 1;
  const Eigen::VectorXd v = h.col(column) / std::sqrt(h(column, column));
  auto shrunk = std::make_shared<Eigen::MatrixXd>(last, last);
  for (Eigen::Index j = 0; j < last; ++j) {
    const Eigen::Index from = j == column ? last : j;
    shrunk->col(j) = h.col(from).head(last) - v(from) * v.head(last);
    if (column < last) (*shrunk)(column, j) = h(last, from) - v(from) * v(last);
  }
  matrix_ = std::move(shrunk);
}

}  // namespace lintel
