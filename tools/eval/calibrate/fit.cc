#include "tools/eval/calibrate/fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/model/narrow/unit_vector.h"

namespace lintel::eval {
namespace {

constexpr size_t kMostPhotosToPair = 5000;
constexpr size_t kLeastPairs = 3000;
constexpr double kRarestMeasured = 1e-5;
constexpr double kLoosestRate = 0.01;

// The likeness weight and the margin, as multiples of stricter_step. They are chosen and not
// fitted, because no public set has a large gallery from one camera.
constexpr double kLikenessSteps = 4;
constexpr double kMarginSteps = 0.6;
// A degradation weight may be chosen if it admits this share of the members that the best one
// admits.
constexpr double kNearlyAsMany = 0.995;
// The share of other people's photos that may pass as a person's further photo, at the site where
// people look most alike.
constexpr double kMistakenAsFurtherPhoto = 0.01;
// The shares of bare faces that may be called covered, and of masked faces that may be missed.
constexpr double kCalledCovered = 0.003;
constexpr double kMasksMissed = 0.05;

// Thresholds are rounded toward safety.
double RoundedUp(double value) { return (std::ceil(value * 1000 - 1e-6) + 0.0) / 1000; }

// How much strangers' cosines rise for each tenfold rarity, far out in their tail.
absl::StatusOr<double> MeasureStricterStep(const Site& site) {
  std::vector<const Template*> earlier;  // The photos of the people so far.
  std::vector<double> cosines;
  for (const std::vector<Sample>& own : site.people) {
    const size_t others = earlier.size();
    for (const Sample& sample : own) {
      if (!sample.Enrolable() || earlier.size() == kMostPhotosToPair) continue;
      for (size_t i = 0; i < others; ++i)
        cosines.push_back(ExactProduct(*earlier[i], sample.features));
      earlier.push_back(&sample.as_enrolled);
    }
  }
  if (cosines.size() < kLeastPairs) {
    return InvalidArgument("TOO_FEW_PHOTOS",
                           fmt::format("The largest set has {} pairs of different people's photos, "
                                       "and calibration needs {}. Add a set of many people.",
                                       cosines.size(), kLeastPairs));
  }
  const double rare = std::max(kRarestMeasured, 20.0 / cosines.size());
  return (ExceededBy(cosines, rare) - ExceededBy(cosines, 100 * rare)) / 2;
}

// A cell's safety margin for strangers who are not in its photo set, as a multiple of
// stricter_step. One pair of lookalikes decides a small set's rate, so fewer people need a wider
// margin.
double SafetySteps(const Cell& cell) {
  const double steps = 0.35 + 4.5 / cell.site->people.size();
  // Poor cameras are simulated at their worst, so they need less margin.
  return cell.site->camera == nullptr ? steps : steps / 3;
}

// How much the cell's threshold must rise to hold the rate with its safety margin.
double Shortfall(const Cell& cell, const Calibration& calibration, double rate = kReferenceRate) {
  return SafetySteps(cell) * calibration.stricter_step - Headroom(cell, calibration, rate);
}

// The least single threshold that holds the rate in every cell, whatever its size.
double LeastLoneThreshold(std::span<const Cell* const> cells, Calibration calibration) {
  calibration.lone_threshold = calibration.crowd_threshold = 0;
  double lone = 0;
  for (const Cell* cell : cells) lone = std::max(lone, Shortfall(*cell, calibration));
  return RoundedUp(lone);
}

// The least crowd threshold that holds the rate, given the calibration's lone threshold.
double LeastCrowdThreshold(std::span<const Cell* const> cells, Calibration calibration) {
  calibration.crowd_threshold = calibration.lone_threshold;
  // Lowering crowd_threshold lowers a cell's threshold by a share that depends on its size. Setting
  // it to zero measures that share.
  Calibration no_crowd = calibration;
  no_crowd.crowd_threshold = 0;
  double fall = calibration.lone_threshold / 2;
  for (const Cell* cell : cells) {
    const double share =
        1 - no_crowd.Threshold({.people = cell->people}, {}) / calibration.lone_threshold;
    if (cell->people > 1) fall = std::min(fall, -Shortfall(*cell, calibration) / share);
  }
  return RoundedUp(calibration.lone_threshold - fall);
}

// The fit's objective. Simulated cameras weigh little, since most doors have a good camera.
double MembersAdmitted(std::span<const Cell* const> cells, const Calibration& calibration) {
  double sum = 0;
  for (const Cell* cell : cells) {
    sum += Admitted(cell->members, calibration) * (cell->site->camera == nullptr ? 1 : 0.02);
  }
  return sum;
}

// A higher lone threshold allows a lower crowd threshold, which helps large galleries and costs
// small ones. This tries several pairs, and takes the one that admits most members.
Calibration FitThresholds(std::span<const Cell* const> cells, Calibration calibration) {
  const double least_lone = LeastLoneThreshold(cells, calibration);
  std::vector<Calibration> pairs;
  for (const double extra : {0.0, 0.004, 0.008, 0.012, 0.02, 0.03}) {
    calibration.lone_threshold = RoundedUp(least_lone + extra);
    calibration.crowd_threshold = LeastCrowdThreshold(cells, calibration);
    pairs.push_back(calibration);
  }
  return std::ranges::max(pairs, {},
                          [&](const Calibration& c) { return MembersAdmitted(cells, c); });
}

// A greater degradation weight lowers the threshold for good pictures, and raises it for poor ones.
// Many weights admit nearly as many members as the best; of those, the greatest is safest at a
// camera that nobody has tried.
Calibration FitWithDegradation(std::span<const Cell* const> cells, Calibration calibration) {
  Calibration chosen;
  double most_admitted = 0;
  for (int hundredths = 0; hundredths <= 20; ++hundredths) {
    calibration.degradation_weight = hundredths / 100.0;
    const Calibration fitted = FitThresholds(cells, calibration);
    const double admitted = MembersAdmitted(cells, fitted);
    most_admitted = std::max(most_admitted, admitted);
    if (admitted >= kNearlyAsMany * most_admitted) chosen = fitted;
  }
  return chosen;
}

// The cosine that this share of strangers exceed. In a gallery of one, a score is the plain cosine.
double StrangersCosine(const Cell& lone, double share) {
  std::vector<double> cosines(lone.strangers.size());
  std::ranges::transform(lone.strangers, cosines.begin(), &ScoredTry::score);
  return ExceededBy(std::move(cosines), share);
}

}  // namespace

double Headroom(const Cell& cell, const Calibration& calibration, double rate) {
  std::vector<double> excesses(cell.strangers.size());
  std::ranges::transform(cell.strangers, excesses.begin(),
                         [&](const ScoredTry& each) { return each.Excess(calibration, rate); });
  return -ExceededBy(std::move(excesses), rate);
}

double Admitted(std::span<const ScoredTry> tries, const Calibration& calibration) {
  const double admitted = std::ranges::count_if(tries, [&](const ScoredTry& each) {
    return each.Excess(calibration, kReferenceRate) > 0 && each.lead >= calibration.margin;
  });
  return admitted / std::max<size_t>(tries.size(), 1);
}

absl::StatusOr<Calibration> FitCalibration(std::span<const Site> sites,
                                           std::span<const Cell> cells) {
  const Site& largest = *std::ranges::max_element(
      sites, {}, [](const Site& site) { return site.held_out ? 0 : site.people.size(); });
  ASSIGN_OR_RETURN(const double step, MeasureStricterStep(largest));
  Calibration calibration{.min_rate = kRarestMeasured,
                          .max_rate = kLoosestRate,
                          .likeness_weight = RoundedUp(kLikenessSteps * step),
                          .stricter_step = RoundedUp(step),
                          .margin = RoundedUp(kMarginSteps * step)};
  std::vector<const Cell*> plain;
  std::vector<const Cell*> generic;
  for (const Cell& cell : cells) {
    if (cell.site->held_out) continue;
    (cell.generic ? generic : plain).push_back(&cell);
    calibration.measured_people = std::max<double>(calibration.measured_people, cell.people);
  }
  calibration = FitWithDegradation(plain, calibration);

  double generic_weight = 0;
  for (const Cell* cell : generic) {
    const double strength = cell->strangers[0].gallery.generic_strength;
    if (strength > 0)
      generic_weight = std::max(generic_weight, Shortfall(*cell, calibration) / strength);
  }
  // Strangers at one camera bunch just under the threshold, so it can fall by less than it rises.
  double looser_step = step;
  double different_below = 0;
  for (const Cell* cell : plain) {
    looser_step = std::min(looser_step, -Shortfall(*cell, calibration, kLoosestRate));
    if (cell->people == 1 && cell->site->camera == nullptr) {
      different_below = std::max(different_below, StrangersCosine(*cell, kMistakenAsFurtherPhoto));
    }
  }
  calibration.generic_weight = RoundedUp(generic_weight);
  calibration.looser_step = std::max(-RoundedUp(-looser_step), 0.001);
  calibration.different_below = RoundedUp(different_below);
  return calibration;
}

double FitCoveredCosine(std::span<const MaskSamples> masks) {
  std::vector<double> bare;
  std::vector<double> masked;
  for (const MaskSamples& set : masks) {
    if (set.held_out) continue;
    bare.insert(bare.end(), set.bare.begin(), set.bare.end());
    masked.insert(masked.end(), set.masked.begin(), set.masked.end());
  }
  // Midway between the two if there is a gap, and otherwise where bare faces end.
  const double bare_end = ExceededBy(bare, kCalledCovered);
  return RoundedUp(std::max(bare_end, (bare_end + ExceededBy(masked, 1 - kMasksMissed)) / 2));
}

}  // namespace lintel::eval
