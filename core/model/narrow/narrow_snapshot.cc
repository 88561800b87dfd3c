#include "core/model/narrow/narrow_snapshot.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/error.h"
#include "core/model/narrow/scan.h"

namespace lintel {
namespace {

constexpr size_t kShortlist = 32;

bool RanksBefore(const Candidate& a, const Candidate& b) {
  return a.score != b.score ? a.score > b.score : a.person < b.person;
}

}  // namespace

NarrowSnapshot::NarrowSnapshot(RowTable rows, std::vector<double> inverse, double likeness,
                               const Calibration& calibration)
    : rows_(std::move(rows)),
      inverse_(std::move(inverse)),
      likeness_(likeness),
      calibration_(calibration) {}

Ranking NarrowSnapshot::Rank(const Query& query) const {
  LINTEL_CHECK(!query.probes.empty());
  if (rows_.size() == 0) return {};
  const size_t width = rows_.width();
  const Eigen::Map<const Eigen::MatrixXd> inverse(inverse_.data(), width, width);

  // P q for each probe, scaled so that q'P q = 1.
  std::vector<Eigen::VectorXd> whitened;
  Eigen::VectorXf direction = Eigen::VectorXf::Zero(width);
  for (const Template& probe : query.probes) {
    LINTEL_CHECK(probe.size() == width);
    const Eigen::VectorXd q = Eigen::Map<const Eigen::VectorXf>(probe.data(), width).cast<double>();
    Eigen::VectorXd u = inverse * q;
    if (const double energy = q.dot(u); energy > 0) u /= std::sqrt(energy);
    direction += u.cast<float>();
    whitened.push_back(std::move(u));
  }

  Ranking ranking;
  const size_t wanted = std::max<size_t>(2, query.candidates);
  for (const size_t index :
       LargestProducts(rows_, {direction.data(), width}, std::max(kShortlist, wanted))) {
    const Eigen::VectorXd x =
        Eigen::Map<const Eigen::VectorXf>(rows_.Row(index).data(), width).cast<double>();
    const double h = x.dot(inverse * x);
    double sum = 0;
    for (const Eigen::VectorXd& u : whitened) {
      // The cosine of x and q under P with x's own column removed.
      const double a = x.dot(u);
      if (h > 0) sum += a / std::sqrt(h * (1 - h + a * a));
    }
    ranking.candidates.push_back({rows_.Person(index), sum / whitened.size()});
  }

  // The first two come from the fixed shortlist, so asking for more cannot change a decision.
  auto& candidates = ranking.candidates;
  std::sort(candidates.begin(), candidates.begin() + std::min(kShortlist, candidates.size()),
            RanksBefore);
  if (candidates.size() > kShortlist) {
    for (Candidate& extra : std::span(candidates).subspan(kShortlist)) {
      extra.score = std::min(extra.score, candidates[1].score);
    }
    std::sort(candidates.begin() + 2, candidates.end(), RanksBefore);
  }
  candidates.resize(std::min(wanted, candidates.size()));
  ranking.threshold =
      calibration_.Threshold(rows_.size(), likeness_, query.false_accept_rate, query.claimed != 0);
  ranking.margin = calibration_.margin;
  return ranking;
}

}  // namespace lintel
