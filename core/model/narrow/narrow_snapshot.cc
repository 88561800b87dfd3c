#include "core/model/narrow/narrow_snapshot.h"

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "core/base/error.h"
#include "core/model/narrow/outer_products.h"
#include "core/model/narrow/scan.h"
#include "core/model/narrow/unit_vector.h"

namespace lintel {
namespace {

using InverseMap = Eigen::Map<const Eigen::MatrixXd>;

// The decision is made among this many of the largest responses.
constexpr size_t kShortlist = 8;

void SortBestFirst(std::span<Candidate> candidates) {
  std::ranges::sort(candidates, {}, [](const Candidate& candidate) {
    return std::pair(-candidate.score, candidate.person);
  });
}

Eigen::VectorXd InDouble(std::span<const float> values) {
  return Eigen::Map<const Eigen::VectorXf>(values.data(), values.size()).cast<double>();
}

// The cosine of q and a row x under P as it would be without x, whose own column would otherwise
// suppress it. `response` is a = x'P q for q'P q = 1, and `leverage` is h = x'P x. Removing x
// by Greville gives
//
//     a / sqrt(h (1 - h + a^2))
double LeftOutCosine(double response, double leverage) {
  return leverage > 0 ? response / std::sqrt(leverage * (1 - leverage + response * response)) : 0;
}

// P q, for q scaled to q'P q = 1.
Eigen::VectorXd WhitenedProbe(const InverseMap& inverse, const Template& probe) {
  LINTEL_CHECK(std::ssize(probe) == inverse.rows());
  const Eigen::VectorXd q = InDouble(probe);
  Eigen::VectorXd whitened = inverse * q;
  if (const double energy = q.dot(whitened); energy > 0) whitened /= std::sqrt(energy);
  return whitened;
}

// The `count` people with the largest mean response, in that order, each with their mean cosine.
std::vector<Candidate> FindCandidates(const RowTable& rows, const InverseMap& inverse,
                                      std::span<const Template> probes, size_t count) {
  const size_t width = rows.width();
  std::vector<Eigen::VectorXd> whitened_probes;
  Eigen::VectorXf direction = Eigen::VectorXf::Zero(width);
  for (const Template& probe : probes) {
    direction += whitened_probes.emplace_back(WhitenedProbe(inverse, probe)).cast<float>();
  }
  const std::vector<size_t> indices = LargestProducts(rows, {direction.data(), width}, count);

  Eigen::MatrixXd shortlist(indices.size(), width);
  for (size_t i = 0; i < indices.size(); ++i) shortlist.row(i) = InDouble(rows.Row(indices[i]));
  Eigen::MatrixXd whitened = Eigen::MatrixXd::Zero(width, indices.size());
  AddOuterProducts(std::span(inverse.data(), inverse.size()),
                   std::span(shortlist.data(), shortlist.size()), width, MatrixPart::kWhole,
                   std::span(whitened.data(), whitened.size()));

  std::vector<Candidate> candidates;
  for (size_t i = 0; i < indices.size(); ++i) {
    const Eigen::VectorXd row = shortlist.row(i);
    const double leverage = row.dot(whitened.col(i));
    double sum = 0;
    for (const Eigen::VectorXd& probe : whitened_probes) {
      sum += LeftOutCosine(row.dot(probe), leverage);
    }
    candidates.push_back({rows.Person(indices[i]), sum / probes.size()});
  }
  return candidates;
}

}  // namespace

NarrowSnapshot::NarrowSnapshot(RowTable rows, std::vector<double> inverse,
                               const GalleryTraits& traits, const Calibration& calibration)
    : rows_(std::move(rows)),
      inverse_(std::move(inverse)),
      traits_(traits),
      calibration_(calibration) {}

Ranking NarrowSnapshot::Rank(const Query& query) const {
  LINTEL_CHECK(!query.probes.empty());
  if (rows_.size() == 0) return {};
  const size_t wanted = std::max<size_t>(2, query.candidates);
  std::vector<Candidate> candidates =
      FindCandidates(rows_, InverseMap(inverse_.data(), rows_.width(), rows_.width()), query.probes,
                     std::max(kShortlist, wanted));
  SortBestFirst(std::span(candidates).first(std::min(kShortlist, candidates.size())));
  if (candidates.size() > kShortlist) {
    // Candidates beyond the shortlist are only for display. Capping their scores at the runner-up's
    // means that asking for more cannot change a decision.
    for (Candidate& extra : std::span(candidates).subspan(kShortlist)) {
      extra.score = std::min(extra.score, candidates[1].score);
    }
    SortBestFirst(std::span(candidates).subspan(2));
  }
  candidates.resize(std::min(wanted, candidates.size()));
  return {std::move(candidates), calibration_.Threshold(traits_, query), calibration_.margin};
}

bool NarrowSnapshot::IsAnotherPerson(const Template& face, std::span<const Template> own) const {
  LINTEL_CHECK(rows_.size() > 0);
  const InverseMap inverse(inverse_.data(), rows_.width(), rows_.width());
  const Eigen::VectorXd row = InDouble(RowOf(own));
  const Eigen::VectorXd whitened = inverse * row;
  return LeftOutCosine(row.dot(WhitenedProbe(inverse, face)), row.dot(whitened)) <
         calibration_.different_below;
}

}  // namespace lintel
