#pragma once

#include <Eigen/Core>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace lintel {

// The paper has no ridge. Without one, two people enrolled from nearly the same photo get huge
// opposite responses to every face, and outrank everybody. For unit vectors this one changes rank-1
// by under 0.3 points and bounds H by 100, so that increments do not drift.
inline constexpr double kWideRidge = 0.01;

// X'X, for columns of `size` values. Its first `skipped` columns are left out.
Eigen::MatrixXd GramMatrix(std::span<const float* const> columns, size_t size, size_t skipped = 0);

// (matrix + ridge I)^-1 right, where that sum is symmetric and positive definite.
Eigen::MatrixXd SolveRidge(Eigen::MatrixXd matrix, double ridge, Eigen::MatrixXd right);

// H = (X'X + lambda I)^-1, which stands for the generalised inverse X+ = H X' (eq. 15). A change
// writes a new matrix, so copies are cheap and stay as they were.
class GramInverse {
 public:
  GramInverse() = default;
  // The batch fit: N^3.
  explicit GramInverse(const Eigen::MatrixXd& gram);

  // Append and Remove take all k changed columns at once, and write H once, in N^2 k. That matters
  // because the server's other writes wait meanwhile.

  // Greville's step for new last columns Z, from the products [X Z]'Z.
  void Append(const Eigen::MatrixXd& products);
  // Takes out the columns `gone`. `kept` are all the others, in their new order.
  void Remove(const std::vector<Eigen::Index>& gone, const std::vector<Eigen::Index>& kept);

  const Eigen::MatrixXd& matrix() const { return *matrix_; }

 private:
  std::shared_ptr<const Eigen::MatrixXd> matrix_ = std::make_shared<Eigen::MatrixXd>();
};

}  // namespace lintel
