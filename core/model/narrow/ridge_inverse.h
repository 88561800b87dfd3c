#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace lintel {

// P = (X X' + lambda I)^-1 for a matrix X whose columns come and go (the LRA paper's eq. 15).
//
// The ridge is generic learning with the extra columns sqrt(lambda) e_i, so the data has full row
// rank, X+ = X'P, and a new column x always takes Greville's branch c = 0 (eq. 11-13). There
// d = X'P x and b = X+'d / (1 + d'd) = u / (1 + x'u) with u = P x, and [X x]+ = [X+ - d b'; b'] is
//
//     adding x:    P -= u u' / (1 + x'u)          removing x:    P += u u' / (1 - x'u)
class RidgeInverse {
 public:
  explicit RidgeInverse(size_t size);

  void Add(std::span<const double> column) { Queue(column, 1); }
  // `column` must have been added.
  void Remove(std::span<const double> column) { Queue(column, -1); }

  // P, size x size. A few changes since the last call cost one increment each; many changes, or
  // another lambda, cost one batch fit.
  const std::vector<double>& Solve(double lambda);

 private:
  void Queue(std::span<const double> column, double sign);
  void FoldQueueIntoScatter();

  size_t size_;
  std::vector<double> scatter_;  // The lower triangle of X X', without the queue.
  std::vector<double> inverse_;
  double lambda_ = 0;  // That of inverse_, or 0 if it is behind scatter_.
  std::vector<double> queued_columns_;
  std::vector<double> queued_signs_;
};

}  // namespace lintel
