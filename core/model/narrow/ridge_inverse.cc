#include "core/model/narrow/ridge_inverse.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "core/base/error.h"

namespace lintel {
namespace {

// About as many increments as one batch fit costs.
constexpr size_t kMaxQueuedColumns = 128;

}  // namespace

RidgeInverse::RidgeInverse(size_t size)
    : size_(size), scatter_(size * size), inverse_(size * size) {}

void RidgeInverse::Queue(std::span<const double> column, double sign) {
  LINTEL_CHECK(column.size() == size_);
  if (queued_signs_.size() == kMaxQueuedColumns) {
    FoldQueueIntoScatter();
    lambda_ = 0;
  }
  queued_columns_.insert(queued_columns_.end(), column.begin(), column.end());
  queued_signs_.push_back(sign);
}

void RidgeInverse::FoldQueueIntoScatter() {
  if (queued_signs_.empty()) return;
  const Eigen::Map<Eigen::MatrixXd> columns(queued_columns_.data(), size_, queued_signs_.size());
  const Eigen::Map<Eigen::VectorXd> signs(queued_signs_.data(), queued_signs_.size());
  const Eigen::MatrixXd signed_columns = columns * signs.asDiagonal();
  Eigen::Map<Eigen::MatrixXd>(scatter_.data(), size_, size_).triangularView<Eigen::Lower>() +=
      signed_columns * columns.transpose();
  queued_columns_.clear();
  queued_signs_.clear();
}

const std::vector<double>& RidgeInverse::Solve(double lambda) {
  LINTEL_CHECK(lambda > 0);
  Eigen::Map<Eigen::MatrixXd> inverse(inverse_.data(), size_, size_);
  if (lambda == lambda_) {
    for (size_t i = 0; i < queued_signs_.size(); ++i) {
      const Eigen::Map<Eigen::VectorXd> x(&queued_columns_[i * size_], size_);
      const Eigen::VectorXd u = inverse * x;
      const Eigen::VectorXd b = u / (queued_signs_[i] + x.dot(u));
      inverse.noalias() -= b * u.transpose();
    }
  }
  FoldQueueIntoScatter();
  if (lambda != lambda_) {
    Eigen::MatrixXd ridged = Eigen::Map<Eigen::MatrixXd>(scatter_.data(), size_, size_);
    ridged.diagonal().array() += lambda;
    inverse.setIdentity();
    ridged.llt().solveInPlace(inverse);
    lambda_ = lambda;
  }
  return inverse_;
}

}  // namespace lintel
