#include "core/model/wide/wide_snapshot.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "core/model/wide/dot_products.h"
#include "core/model/wide/wide_lra.h"

namespace lintel {
namespace {

// Strangers' strengths have a heavier tail than a normal's. This keeps them under 0.4% at a rate of
// 0.1% on every set that we have, with generic faces and with hundreds of people too.
constexpr double kTailFactor = 1.9;

// The z that a standard normal exceeds with this probability.
double NormalQuantile(double tail) {
  double low = 0;
  double high = 10;
  while (high - low > 1e-9) {
    const double z = (low + high) / 2;
    (std::erfc(z / std::numbers::sqrt2) / 2 > tail ? low : high) = z;
  }
  return high;
}

// People are ranked by their response a = y'H X'q, where y marks their columns. But how large a
// stranger's response runs depends on the person and on the probe, so a match is decided on
//
//   strength = a / sqrt(h r),   h = y'H y,   r = q'q + lambda - q'X H X'q:
//
// h is the squared length of the person's basis vector, and r what X cannot explain of the probe.
class WideSnapshot final : public ModelSnapshot {
 public:
  WideSnapshot(std::vector<WideColumn> columns, GramInverse inverse)
      : columns_(std::move(columns)), values_(ValuesOf(columns_)), inverse_(std::move(inverse)) {
    std::map<RecordNumber, std::vector<Eigen::Index>> columns_of;
    for (size_t j = 0; j < columns_.size(); ++j) {
      if (columns_[j].person != 0) columns_of[columns_[j].person].push_back(j);
    }
    basis_squares_.resize(columns_of.size());
    for (auto& [person, own] : columns_of) {
      basis_squares_(people_.size()) = inverse_.matrix()(own, own).sum();
      people_.push_back(person);
      classes_.push_back(std::move(own));
    }
    if (people_.size() >= kWideMinPeople) MeasureStrangers();
  }

  Ranking Rank(const Query& query) const override {
    Ranking ranking;
    if (people_.empty() || query.probes.empty()) return ranking;
    const Eigen::VectorXd products = ProductsWithMean(query.probes);
    const Eigen::VectorXd weights = inverse_.matrix().selfadjointView<Eigen::Lower>() * products;
    const Eigen::VectorXd responses = SumByPerson(weights);
    std::vector<Candidate>& candidates = ranking.candidates;
    for (size_t k = 0; k < people_.size(); ++k) {
      // Rounding to a float drops the last digits, the only ones that depend on the order of past
      // changes.
      candidates.push_back({people_[k], static_cast<float>(responses(k))});
    }
    const size_t shown = std::min(people_.size(), std::max<size_t>(2, query.candidates));
    std::ranges::partial_sort(candidates, candidates.begin() + shown, {},
                              [](const Candidate& c) { return std::pair(-c.score, c.person); });
    candidates.resize(shown);

    if (people_.size() < kWideMinPeople) return ranking;
    const double chances = query.claimed != 0 ? 1 : people_.size();
    const double z = NormalQuantile(query.false_accept_rate / chances);
    const double strength = stranger_mean_ + kTailFactor * z * stranger_deviation_;
    const size_t best = std::ranges::lower_bound(people_, candidates[0].person) - people_.begin();
    // q'q is 1 for several frames too. Their mean is shorter, but this r is at least the mean of
    // the frames' own, so more frames never lower the bar.
    const double unexplained = kWideRidge + std::max(0.0, 1 - products.dot(weights));
    ranking.threshold =
        static_cast<float>(strength * std::sqrt(basis_squares_(best) * unexplained));
    ranking.margin = static_cast<float>(margin_);
    return ranking;
  }

 private:
  // Y times a vector.
  Eigen::VectorXd SumByPerson(const Eigen::Ref<const Eigen::VectorXd>& values) const {
    Eigen::VectorXd sums(classes_.size());
    for (size_t k = 0; k < classes_.size(); ++k) {
      double sum = 0;
      for (const Eigen::Index i : classes_[k]) sum += values(i);
      sums(k) = sum;
    }
    return sums;
  }

  // Estimates strangers' strengths, by treating each enrolled person as a stranger to the others.
  // With their columns J left out, and with M = Y H[:,J] and S = H[J,J]^-1, their photos have the
  // responses A = -M S and the diagonal of S as r, and h is less by the diagonal of M S M'. All of
  // J is left out at once: a photo that its owner's other photos explain has almost no response
  // from anybody else, which would make the threshold too low.
  void MeasureStrangers() {
    const Eigen::MatrixXd& h = inverse_.matrix();
    double count = 0;
    double sum = 0;
    double squares = 0;
    double response_squares = 0;
    for (size_t k = 0; k < classes_.size(); ++k) {
      const std::vector<Eigen::Index>& own = classes_[k];
      Eigen::MatrixXd m(classes_.size(), own.size());
      for (size_t j = 0; j < own.size(); ++j) m.col(j) = SumByPerson(h.col(own[j]));
      m.row(k).setZero();
      const Eigen::MatrixXd s =
          SolveRidge(h(own, own), 0, Eigen::MatrixXd::Identity(own.size(), own.size()));
      const Eigen::MatrixXd responses = -m.lazyProduct(s);
      const Eigen::ArrayXd scales =
          (basis_squares_ + responses.cwiseProduct(m).rowwise().sum()).array().rsqrt();
      for (size_t j = 0; j < own.size(); ++j) {
        // Capped, or one face enrolled under two names would raise the bar for everybody.
        const Eigen::ArrayXd strengths =
            (responses.col(j).array() * scales * (1 / std::sqrt(s(j, j)))).min(1).max(-1);
        sum += strengths.sum();
        squares += strengths.square().sum();
      }
      response_squares += responses.squaredNorm();
      count += responses.size() - own.size();
    }
    // Even unrelated unit vectors have products of variance 1 / p.
    const double least = 1.0 / columns_[0].values->size();
    stranger_mean_ = sum / count;
    stranger_deviation_ =
        std::sqrt(std::max(least, squares / count - stranger_mean_ * stranger_mean_));
    margin_ = std::sqrt(std::max(least, response_squares / count));
  }

  // X'q. Responses are linear in q, so the frames' mean response is the response to their mean.
  Eigen::VectorXd ProductsWithMean(std::span<const Template> probes) const {
    Template mean(probes[0].size());
    for (const Template& probe : probes) {
      for (size_t i = 0; i < mean.size(); ++i) mean[i] += probe[i] / probes.size();
    }
    Eigen::VectorXd products(values_.size());
    DotProducts(values_, mean, products.data());
    return products;
  }

  std::vector<WideColumn> columns_;
  std::vector<const float*> values_;
  GramInverse inverse_;
  std::vector<RecordNumber> people_;                // In order.
  std::vector<std::vector<Eigen::Index>> classes_;  // Each one's columns.
  Eigen::VectorXd basis_squares_;                   // Each one's h.
  double stranger_mean_ = 0;
  double stranger_deviation_ = 0;
  double margin_ = 0;
};

}  // namespace

std::vector<const float*> ValuesOf(const std::vector<WideColumn>& columns) {
  std::vector<const float*> values;
  values.reserve(columns.size());
  for (const WideColumn& column : columns) values.push_back(column.values->data());
  return values;
}

std::shared_ptr<const ModelSnapshot> MakeWideSnapshot(std::vector<WideColumn> columns,
                                                      const GramInverse& inverse) {
  return std::make_shared<WideSnapshot>(std::move(columns), inverse);
}

}  // namespace lintel
