#include "core/model/narrow/ridge_inverse.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include <algorithm>

#include "core/base/error.h"
#include "core/model/narrow/outer_products.h"

namespace lintel {
namespace {

// About as many increments as one batch fit costs.
constexpr size_t kMaxQueuedColumns = 64;

}  // namespace

void RidgeInverse::Queue(ColumnKind kind, std::span<const double> column, double sign) {
  LINTEL_CHECK(column.size() == size_);
  Columns& columns = kind == ColumnKind::kPerson ? people_ : generic_;
  if (columns.signs.size() == kMaxQueuedColumns) {
    FoldQueueIntoScatter(columns);
    weights_ = {};
  }
  columns.queued.insert(columns.queued.end(), column.begin(), column.end());
  columns.signs.push_back(sign);
}

void RidgeInverse::IncrementByQueue(const Columns& columns, double weight) {
  Eigen::Map<Eigen::MatrixXd> inverse(inverse_.data(), size_, size_);
  for (size_t i = 0; i < columns.signs.size(); ++i) {
    // The column is sqrt(weight) x.
    const Eigen::Map<const Eigen::VectorXd> x(&columns.queued[i * size_], size_);
    const Eigen::VectorXd u = inverse * x;
    const Eigen::VectorXd b = u / (columns.signs[i] / weight + x.dot(u));
    inverse.noalias() -= b * u.transpose();
  }
}

void RidgeInverse::FoldQueueIntoScatter(Columns& columns) const {
  const size_t count = columns.signs.size();
  if (count == 0) return;
  // Left empty if there is no removal, as at start-up.
  std::vector<double> signed_columns;
  if (std::ranges::min(columns.signs) < 0) {
    signed_columns = columns.queued;
    Eigen::Map<Eigen::MatrixXd>(signed_columns.data(), size_, count) *=
        Eigen::Map<Eigen::VectorXd>(columns.signs.data(), count).asDiagonal();
  }
  columns.scatter.resize(size_ * size_);
  AddOuterProducts(signed_columns.empty() ? columns.queued : signed_columns, columns.queued, count,
                   MatrixPart::kLowerTriangle, columns.scatter);
  columns.queued.clear();
  columns.signs.clear();
}

void RidgeInverse::Refit(const RidgeWeights& weights) {
  Eigen::MatrixXd ridged = weights.lambda * Eigen::MatrixXd::Identity(size_, size_);
  const auto add = [&](const Columns& columns, double weight) {
    if (columns.scatter.empty()) return;
    ridged += weight * Eigen::Map<const Eigen::MatrixXd>(columns.scatter.data(), size_, size_);
  };
  add(people_, 1);
  add(generic_, weights.generic);
  inverse_.resize(size_ * size_);
  Eigen::Map<Eigen::MatrixXd> inverse(inverse_.data(), size_, size_);
  inverse.setIdentity();
  ridged.llt().solveInPlace(inverse);
  weights_ = weights;
}

const std::vector<double>& RidgeInverse::Solve(const RidgeWeights& weights) {
  LINTEL_CHECK(weights.lambda > 0 && weights.generic > 0);
  if (weights == weights_) {
    IncrementByQueue(people_, 1);
    IncrementByQueue(generic_, weights.generic);
  }
  FoldQueueIntoScatter(people_);
  FoldQueueIntoScatter(generic_);
  if (weights != weights_) Refit(weights);
  return inverse_;
}

}  // namespace lintel
