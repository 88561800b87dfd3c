#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace lintel {

enum class ColumnKind { kPerson, kGeneric };

struct RidgeWeights {
  double lambda = 0;
  double generic = 0;  // gamma

  bool operator==(const RidgeWeights&) const = default;
};

// P = (X X' + gamma D D' + lambda I)^-1, for people X and generic differences D whose columns come
// and go (the LRA paper's eq. 15).
//
// The ridge is generic learning with the extra columns sqrt(lambda) e_i, so the data has full row
// rank, X+ = X'P, and a new column x always takes Greville's branch c = 0 (eq. 11-13). There
// d = X'P x and b = X+'d / (1 + d'd) = u / (1 + x'u) with u = P x, and [X x]+ = [X+ - d b'; b'] is
//
//     adding x:    P -= u u' / (1 + x'u)          removing x:    P += u u' / (1 - x'u)
class RidgeInverse {
 public:
  explicit RidgeInverse(size_t size) : size_(size) {}

  void Add(ColumnKind kind, std::span<const double> column) { Queue(kind, column, 1); }
  // `column` must have been added.
  void Remove(ColumnKind kind, std::span<const double> column) { Queue(kind, column, -1); }

  // P, size x size. A few changes since the last call cost one increment each; many changes, or
  // other weights, cost one batch fit.
  const std::vector<double>& Solve(const RidgeWeights& weights);

 private:
  struct Columns {
    // The lower triangle of X X' or D D', without the queue. Empty until there is a column.
    std::vector<double> scatter;
    std::vector<double> queued;  // Columns added or removed since the last fold, end to end.
    std::vector<double> signs;   // For each queued column: 1 if added, -1 if removed.
  };

  void Queue(ColumnKind kind, std::span<const double> column, double sign);
  void IncrementByQueue(const Columns& columns, double weight);
  void FoldQueueIntoScatter(Columns& columns) const;
  void Refit(const RidgeWeights& weights);

  size_t size_;
  Columns people_;
  Columns generic_;
  std::vector<double> inverse_;
  // The weights that `inverse_` was fitted with, or zero if it needs a refit.
  RidgeWeights weights_;
};

}  // namespace lintel
