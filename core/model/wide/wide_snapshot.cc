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

// Strangers' responses have a heavier tail than a normal's. With 1.6 here, 0.6 to 0.9% of strangers
// got in at a rate of 0.1% when there were generic faces or hundreds of people.
constexpr double kTailFactor = 1.8;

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

class WideSnapshot final : public ModelSnapshot {
 public:
  WideSnapshot(std::vector<WideColumn> columns, const GramInverse& inverse)
      : columns_(std::move(columns)), values_(ValuesOf(columns_)) {
    std::map<Number, std::vector<Eigen::Index>> columns_of;
    for (size_t j = 0; j < columns_.size(); ++j) {
      if (columns_[j].person != 0) columns_of[columns_[j].person].push_back(j);
    }
    std::vector<std::vector<Eigen::Index>> classes;
    for (auto& [person, own] : columns_of) {
      people_.push_back(person);
      classes.push_back(std::move(own));
    }
    SumClasses(classes, inverse.matrix());
    if (people_.size() >= kWideMinPeople) MeasureStrangers(classes, inverse.matrix());
  }

  Ranking Rank(const Query& query) const override {
    Ranking ranking;
    if (people_.empty() || query.probes.empty()) return ranking;
    const Eigen::VectorXd responses = Respond(query.probes);
    std::vector<Candidate>& candidates = ranking.candidates;
    for (size_t k = 0; k < people_.size(); ++k) {
      // A float drops the last digits, which are all that the order of past changes can touch.
      candidates.push_back({people_[k], static_cast<float>(responses(k))});
    }
    const size_t shown = std::min(people_.size(), std::max<size_t>(2, query.candidates));
    std::ranges::partial_sort(candidates, candidates.begin() + shown, {},
                              [](const Candidate& c) { return std::pair(-c.score, c.person); });
    candidates.resize(shown);

    if (people_.size() < kWideMinPeople) return ranking;
    const double chances = query.claimed != 0 ? 1 : people_.size();
    const double z = NormalQuantile(query.false_accept_rate / chances);
    ranking.threshold = static_cast<float>(stranger_mean_ + kTailFactor * z * stranger_deviation_);
    ranking.margin = static_cast<float>(stranger_deviation_);
    return ranking;
  }

 private:
  using Classes = std::vector<std::vector<Eigen::Index>>;
  using Inverse = Eigen::Ref<const Eigen::MatrixXd>;

  void SumClasses(const Classes& classes, const Inverse& h) {
    yh_.resize(classes.size(), h.cols());
    for (Eigen::Index j = 0; j < h.cols(); ++j) {
      for (size_t k = 0; k < classes.size(); ++k) {
        double sum = 0;
        for (const Eigen::Index i : classes[k]) sum += h(i, j);
        yh_(k, j) = sum;
      }
    }
  }

  // Each enrolled person is a stranger to the others. With their columns J left out, the responses
  // to their photos are -(Y H)[:,J] H[J,J]^-1. All of J must go: a photo that is explained by its
  // owner's other photos stirs nobody, and would pass for a very quiet stranger.
  void MeasureStrangers(const Classes& classes, const Inverse& h) {
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (size_t k = 0; k < classes.size(); ++k) {
      const std::vector<Eigen::Index>& own = classes[k];
      const Eigen::MatrixXd own_inverse =
          SolveRidge(h(own, own), 0, Eigen::MatrixXd::Identity(own.size(), own.size()));
      for (size_t j = 0; j < own.size(); ++j) {
        Eigen::VectorXd responses = Eigen::VectorXd::Zero(yh_.rows());
        for (size_t i = 0; i < own.size(); ++i) responses -= own_inverse(i, j) * yh_.col(own[i]);
        responses(k) = 0;
        count += responses.size() - 1;
        sum += responses.sum();
        squares += responses.squaredNorm();
      }
    }
    stranger_mean_ = sum / count;
    // Even unrelated unit vectors have products of variance 1 / p.
    const double least_variance = 1.0 / columns_[0].values->size();
    stranger_deviation_ =
        std::sqrt(std::max(least_variance, squares / count - stranger_mean_ * stranger_mean_));
  }

  // Y H X'q is linear in q, so the frames' mean response is the response to their mean.
  Eigen::VectorXd Respond(std::span<const Template> probes) const {
    Template mean(probes[0].size());
    for (const Template& probe : probes) {
      for (size_t i = 0; i < mean.size(); ++i) mean[i] += probe[i] / probes.size();
    }
    Eigen::VectorXd products(values_.size());
    DotProducts(values_, mean, products.data());
    return yh_ * products;
  }

  std::vector<WideColumn> columns_;
  std::vector<const float*> values_;
  std::vector<Number> people_;
  Eigen::MatrixXd yh_;  // A row a person.
  double stranger_mean_ = 0;
  double stranger_deviation_ = 0;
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
