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
constexpr size_t kShortlist = 32;
// The runners-up who are asked whether the best one's look is a common one.
constexpr size_t kRivals = 4;
// Closer than this, a rival is a twin rather than evidence, and the margin deals with them.
constexpr double kRivalCosineCap = 0.5;

struct Contender {
  Number person = 0;
  Eigen::VectorXd row;       // x
  Eigen::VectorXd whitened;  // P x
  double leverage = 0;       // h = x'P x
  double cosine = 0;
};

void SortBestFirst(std::span<Contender> contenders) {
  std::ranges::sort(contenders, {}, [](const Contender& contender) {
    return std::pair(-contender.cosine, contender.person);
  });
}

Eigen::VectorXd InDouble(std::span<const float> values) {
  return Eigen::Map<const Eigen::VectorXf>(values.data(), values.size()).cast<double>();
}

// The cosine of q and a row x under P as it would be without x, whose own column would otherwise
// suppress it. `response` is a = x'P q for q'P q = 1; removing x by Greville gives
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
std::vector<Contender> FindContenders(const RowTable& rows, const InverseMap& inverse,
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

  std::vector<Contender> contenders;
  for (size_t i = 0; i < indices.size(); ++i) {
    Contender contender{rows.Person(indices[i]), shortlist.row(i), whitened.col(i)};
    contender.leverage = contender.row.dot(contender.whitened);
    for (const Eigen::VectorXd& probe : whitened_probes) {
      contender.cosine += LeftOutCosine(contender.row.dot(probe), contender.leverage);
    }
    contender.cosine /= probes.size();
    contenders.push_back(std::move(contender));
  }
  return contenders;
}

// A rival who has cosine u with the best row and v with the probe accounts for u v of the cosine
// between those two. This sums that over the rivals, and lies between 0 and 1.
double SharedLook(std::span<const Contender> ranked) {
  const Contender& best = ranked[0];
  if (best.leverage <= 0) return 0;
  double shared = 0;
  for (const Contender& rival : ranked.subspan(1, std::min(kRivals, ranked.size() - 1))) {
    const double response = rival.row.dot(best.whitened) / std::sqrt(best.leverage);
    shared += std::clamp(LeftOutCosine(response, rival.leverage), 0.0, kRivalCosineCap) *
              std::clamp(rival.cosine, 0.0, kRivalCosineCap);
  }
  return shared;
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
  std::vector<Contender> contenders =
      FindContenders(rows_, InverseMap(inverse_.data(), rows_.width(), rows_.width()), query.probes,
                     std::max(kShortlist, wanted));
  const auto shortlist = std::span(contenders).first(std::min(kShortlist, contenders.size()));
  SortBestFirst(shortlist);
  const bool verifying = query.claimed != 0;
  const double discount = calibration_.Discount(traits_, SharedLook(shortlist), verifying);

  if (contenders.size() > kShortlist) {
    // Those beyond the shortlist are only for show, so asking for them cannot change a decision.
    for (Contender& extra : std::span(contenders).subspan(kShortlist)) {
      extra.cosine = std::min(extra.cosine, contenders[1].cosine);
    }
    SortBestFirst(std::span(contenders).subspan(2));
  }
  Ranking ranking{.threshold = calibration_.Threshold(traits_, query.false_accept_rate, verifying),
                  .margin = calibration_.margin};
  for (const Contender& each : std::span(contenders).first(std::min(wanted, contenders.size()))) {
    // As in a partial correlation: what is left of the cosine once the shared look is taken out.
    ranking.candidates.push_back({each.person, (each.cosine - discount) / (1 - discount)});
  }
  return ranking;
}

bool NarrowSnapshot::Disowns(const Template& face, std::span<const Template> own) const {
  LINTEL_CHECK(rows_.size() > 0);
  const InverseMap inverse(inverse_.data(), rows_.width(), rows_.width());
  const Eigen::VectorXd row = InDouble(RowOf(own));
  const Eigen::VectorXd whitened = inverse * row;
  return LeftOutCosine(row.dot(WhitenedProbe(inverse, face)), row.dot(whitened)) <
         calibration_.different_below;
}

}  // namespace lintel
