#include "core/model/quad_tree/subspace.h"

#include <Eigen/Eigenvalues>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace lintel {
namespace {

// A share of the largest eigenvalue, or of the whole scatter, that floats cannot tell from zero.
constexpr float kRounding = 1e-5F;
// The share of Sw's mean eigenvalue that is added to each one. With two photos a person, Sw is
// otherwise singular.
constexpr float kShrinkage = 0.1F;

int CountClasses(std::span<const int> classes) { return std::ranges::max(classes) + 1; }

// The lower triangle of A'A, where A is `rows`. SpectrumOf reads no more.
Eigen::MatrixXf LowerScatter(const Eigen::MatrixXf& rows) {
  Eigen::MatrixXf scatter = Eigen::MatrixXf::Zero(rows.cols(), rows.cols());
  scatter.selfadjointView<Eigen::Lower>().rankUpdate(rows.transpose());
  return scatter;
}

// Whitens the shrunk Sw, then takes the principal axes of Sb.
Eigen::MatrixXf FisherAxes(const Scatter& scatter) {
  const Spectrum within = SpectrumOf(LowerScatter(scatter.within));
  const Eigen::VectorXf scales =
      (within.values.array() + kShrinkage * within.values.mean()).rsqrt();
  const Eigen::MatrixXf whitening = within.vectors * scales.asDiagonal();
  return whitening * PrincipalAxes(scatter.between * whitening, scatter.between.rows() - 1).vectors;
}

}  // namespace

Spectrum SpectrumOf(const Eigen::MatrixXf& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> solver(symmetric);
  return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse()};
}

Spectrum PrincipalAxes(const Eigen::MatrixXf& rows, Eigen::Index limit) {
  // A A' has the eigenvalues of A'A, so decompose the smaller: if A A' u = s u, A'u / sqrt(s) is
  // an axis.
  const bool few_rows = rows.rows() < rows.cols();
  const Spectrum all = SpectrumOf(few_rows ? LowerScatter(rows.transpose()) : LowerScatter(rows));
  const float least = std::max(kRounding * all.values(0), kRounding * kRounding);
  const Eigen::Index kept = std::min(limit, (all.values.array() > least).count());
  if (kept == 0) return {Eigen::VectorXf::Ones(1), Eigen::MatrixXf::Zero(rows.cols(), 1)};
  Spectrum principal{all.values.head(kept), all.vectors.leftCols(kept)};
  if (few_rows) {
    principal.vectors = rows.transpose() * principal.vectors;
    principal.vectors.colwise().normalize();
  }
  return principal;
}

Scatter SplitScatter(const Eigen::MatrixXf& samples, std::span<const int> classes) {
  Eigen::MatrixXf means = Eigen::MatrixXf::Zero(CountClasses(classes), samples.cols());
  Eigen::ArrayXf counts = Eigen::ArrayXf::Zero(means.rows());
  for (size_t i = 0; i < classes.size(); ++i) {
    means.row(classes[i]) += samples.row(i);
    ++counts(classes[i]);
  }
  means.array().colwise() /= counts;
  Scatter scatter{means.rowwise() - samples.colwise().mean(), samples};
  scatter.between.array().colwise() *= counts.sqrt();
  for (size_t i = 0; i < classes.size(); ++i) scatter.within.row(i) -= means.row(classes[i]);
  scatter.has_within = scatter.within.squaredNorm() > kRounding * scatter.between.squaredNorm();
  return scatter;
}

Eigen::Index AxesFor(SubspaceRecipe recipe, std::span<const int> classes) {
  return recipe == SubspaceRecipe::kPaper ? std::min(CountClasses(classes), 100) : 200;
}

SubspaceClassifier::SubspaceClassifier(const Eigen::MatrixXf& samples, std::span<const int> classes,
                                       const Spectrum& principal, SubspaceRecipe recipe)
    : recipe_(recipe), classes_(classes.begin(), classes.end()), projection_(principal.vectors) {
  const Eigen::MatrixXf scores = samples * principal.vectors;
  const Scatter scatter = SplitScatter(scores, classes);
  if (scatter.has_within) {
    const Eigen::MatrixXf fisher = FisherAxes(scatter);
    projection_ = projection_ * fisher;
    gallery_ = Normalised(scores * fisher);
    return;
  }
  Eigen::VectorXf scales = Eigen::VectorXf::Ones(principal.values.size());
  if (recipe == SubspaceRecipe::kServed) scales = principal.values.array().sqrt().rsqrt();
  projection_ = projection_ * scales.asDiagonal();
  gallery_ = Normalised(scores * scales.asDiagonal());
}

Eigen::MatrixXf SubspaceClassifier::Normalised(Eigen::MatrixXf projected) const {
  if (recipe_ == SubspaceRecipe::kServed) {
    const Eigen::ArrayXf lengths = projected.rowwise().norm();
    projected.array().colwise() /= lengths.max(std::numeric_limits<float>::min());
  }
  return projected;
}

Eigen::MatrixXf SubspaceClassifier::Distances(const Eigen::MatrixXf& probes) const {
  const Eigen::MatrixXf projected = Normalised(probes * projection_);
  const Eigen::MatrixXf products = projected * gallery_.transpose();
  const Eigen::ArrayXf squares = projected.rowwise().squaredNorm();
  Eigen::ArrayXXf nearest = Eigen::ArrayXXf::Constant(probes.rows(), CountClasses(classes_),
                                                      std::numeric_limits<float>::infinity());
  for (size_t i = 0; i < classes_.size(); ++i) {
    nearest.col(classes_[i]) =
        nearest.col(classes_[i])
            .min(squares + gallery_.row(i).squaredNorm() - 2 * products.col(i).array());
  }
  return nearest.max(0);
}

void Vote(const Eigen::MatrixXf& distances, Eigen::MatrixXd& tally) {
  constexpr double kTieBreak = 1e-4;
  for (Eigen::Index probe = 0; probe < distances.rows(); ++probe) {
    Eigen::Index nearest = 0;
    distances.row(probe).minCoeff(&nearest);
    tally(probe, nearest) += 1;
    const double farthest = distances.row(probe).maxCoeff();
    if (farthest > 0)
      tally.row(probe) -= distances.row(probe).cast<double>() * (kTieBreak / farthest);
  }
}

}  // namespace lintel
