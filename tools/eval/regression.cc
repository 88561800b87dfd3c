#include "tools/eval/regression.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/model/quad_tree/subspace.h"
#include "core/model/wide/gram_inverse.h"

namespace lintel::eval {
namespace {

// The columns of X (eq. 10): the gallery, then each generic photo less its subject's first.
class DataMatrix {
 public:
  explicit DataMatrix(const Trial& trial) : trial_(trial), photos_(trial.gallery) {
    for (const std::vector<int>& subject : trial.generic) {
      photos_.insert(photos_.end(), subject.begin() + 1, subject.end());
      subtracted_.insert(subtracted_.end(), subject.size() - 1, subject[0]);
    }
  }

  // A X, given the function that takes photos to A times their templates.
  template <typename Product>
  Eigen::MatrixXd Times(const Product& product) const {
    Eigen::MatrixXd result = product(photos_);
    result.rightCols(subtracted_.size()) -= product(subtracted_);
    return result;
  }

  // Q'X, for the templates Q of these photos.
  Eigen::MatrixXd ProductsWith(const std::vector<int>& photos) const {
    return Times(
        [&](const auto& columns) -> Eigen::MatrixXd { return trial_.gram(photos, columns); });
  }

  Eigen::MatrixXd Gram() const {
    return Times(
        [&](const auto& columns) -> Eigen::MatrixXd { return ProductsWith(columns).transpose(); });
  }

  // (X'X + ridge I)^-1 Y', so that W' is X times this.
  Eigen::MatrixXd Weights(double ridge) const {
    Eigen::MatrixXd targets = Eigen::MatrixXd::Zero(photos_.size(), trial_.people.size());
    for (size_t i = 0; i < trial_.classes.size(); ++i) targets(i, trial_.classes[i]) = 1;
    return SolveRidge(Gram(), ridge, std::move(targets));
  }

 private:
  const Trial& trial_;
  std::vector<int> photos_;
  std::vector<int> subtracted_;
};

// -|q - X_k a|^2 for each probe (a row), with q'q = 1.
Eigen::VectorXd Closeness(const Trial& trial, const std::vector<int>& own,
                          const Eigen::MatrixXd& coefficients) {
  const Eigen::MatrixXd products = trial.gram(trial.probes, own);
  const Eigen::MatrixXd own_gram = trial.gram(own, own);
  return (2 * products - coefficients * own_gram)
             .cwiseProduct(coefficients)
             .rowwise()
             .sum()
             .array() -
         1;
}

// The least-squares coefficients of each probe (a row) on these photos.
Eigen::MatrixXd Regress(const Trial& trial, const std::vector<int>& photos) {
  constexpr double kAgainstDuplicates = 1e-4;
  return SolveRidge(trial.gram(photos, photos), kAgainstDuplicates,
                    trial.gram(photos, trial.probes))
      .transpose();
}

}  // namespace

Eigen::Index CountForEnergy(const Eigen::VectorXf& eigenvalues) {
  double missing = kKeptEnergy * eigenvalues.sum();
  Eigen::Index count = 0;
  while (count < eigenvalues.size() && missing > 0) missing -= eigenvalues(count++);
  return count;
}

Scores LraScores(const Trial& trial) {
  const DataMatrix x(trial);
  return x.ProductsWith(trial.probes) * x.Weights(kWideRidge);
}

Scores LraStarScores(const Trial& trial) {
  const DataMatrix x(trial);
  const Eigen::VectorXf eigenvalues = SpectrumOf(x.Gram().cast<float>()).values;
  return x.ProductsWith(trial.probes) * x.Weights(eigenvalues(CountForEnergy(eigenvalues) - 1));
}

Eigen::MatrixXd LraBasis(const Trial& trial, Eigen::Index people) {
  const DataMatrix x(trial);
  const Eigen::MatrixXd columns = x.Times([&](const std::vector<int>& photos) {
    Eigen::MatrixXd templates(trial.table.reader->TemplateSize(), photos.size());
    for (size_t i = 0; i < photos.size(); ++i) {
      std::ranges::copy(trial.table.templates[photos[i]], templates.col(i).data());
    }
    return templates;
  });
  const Eigen::MatrixXd weights = x.Weights(kWideRidge).leftCols(people);
  return Eigen::MatrixXd(columns * weights).transpose();
}

Scores Lrc1Scores(const Trial& trial) {
  Scores scores(trial.probes.size(), trial.people.size());
  for (size_t k = 0; k < trial.people.size(); ++k) {
    scores.col(k) = Closeness(trial, trial.people[k], Regress(trial, trial.people[k]));
  }
  return scores;
}

Scores Lrc2Scores(const Trial& trial) {
  const Eigen::MatrixXd coefficients = Regress(trial, trial.gallery);
  Scores scores(trial.probes.size(), trial.people.size());
  Eigen::Index first = 0;
  for (size_t k = 0; k < trial.people.size(); ++k) {
    const std::vector<int>& own = trial.people[k];
    scores.col(k) = Closeness(trial, own, coefficients.middleCols(first, own.size()));
    first += own.size();
  }
  return scores;
}

}  // namespace lintel::eval
