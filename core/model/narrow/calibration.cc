#include "core/model/narrow/calibration.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "core/base/error.h"
#include "core/model/narrow/unit_vector.h"

namespace lintel {
namespace {

// Some likeness means one camera or population, in which lookalikes score higher. Likeness beyond
// this cap adds nothing to the threshold, because LRA cancels it.
constexpr double kLikenessCap = 0.1;
// Up to this many people, lone_threshold already allows for likeness.
constexpr double kFewPeople = 4;
// Up to this many people, a site's few lookalikes decide the threshold. Beyond it, ten times the
// people raise the threshold as much as a tenth of the rate does.
constexpr double kManyPeople = 400;

struct CalibrationField {
  std::string_view name;
  double Calibration::* member;
  double limit = 1;  // Exclusive. Most constants are rates, cosines or weights below 1.
};

constexpr auto kCalibrationFields = std::to_array<CalibrationField>({
    {"min_rate", &Calibration::min_rate},
    {"max_rate", &Calibration::max_rate},
    {"measured_people", &Calibration::measured_people, 1e9},
    {"lone_threshold", &Calibration::lone_threshold},
    {"crowd_threshold", &Calibration::crowd_threshold},
    {"likeness_weight", &Calibration::likeness_weight},
    {"generic_weight", &Calibration::generic_weight},
    {"degradation_weight", &Calibration::degradation_weight},
    {"stricter_step", &Calibration::stricter_step},
    {"looser_step", &Calibration::looser_step},
    {"margin", &Calibration::margin},
    {"different_below", &Calibration::different_below},
});

absl::Status InvalidCalibration(std::string_view problem) {
  return InvalidArgument(
      "CALIBRATION_INVALID",
      fmt::format("The calibration {}. Run `lintel-eval calibrate` on the embedder's manifest, as "
                  "docs/models.md shows.",
                  problem));
}

}  // namespace

absl::StatusOr<Calibration> Calibration::From(const std::map<std::string, double>& constants) {
  for (const auto& [name, value] : constants) {
    if (std::ranges::count(kCalibrationFields, name, &CalibrationField::name) == 0) {
      return InvalidCalibration(fmt::format("has the unknown constant \"{}\"", name));
    }
  }
  Calibration calibration;
  for (const auto& [name, member, limit] : kCalibrationFields) {
    const auto found = constants.find(std::string(name));
    if (found == constants.end()) return InvalidCalibration(fmt::format("lacks \"{}\"", name));
    const bool in_range =
        (found->second > 0 || (found->second == 0 && name.ends_with("_weight"))) &&
        found->second < limit;
    if (!in_range) {
      return InvalidCalibration(
          fmt::format("has {} = {}, which must lie between 0 and {}", name, found->second, limit));
    }
    calibration.*member = found->second;
  }
  if (calibration.min_rate > calibration.max_rate) {
    return InvalidCalibration("has a min_rate above its max_rate");
  }
  if (calibration.crowd_threshold > calibration.lone_threshold) {
    return InvalidCalibration("has a crowd_threshold above its lone_threshold");
  }
  return calibration;
}

std::map<std::string, double> Calibration::Constants() const {
  std::map<std::string, double> constants;
  for (const CalibrationField& field : kCalibrationFields) {
    constants.emplace(field.name, this->*field.member);
  }
  return constants;
}

double Calibration::Threshold(const GalleryTraits& gallery, const Query& query) const {
  // A few people cannot teach LRA what they share with the site's strangers, so the threshold has
  // to allow for it. The allowance is whole for one person and halved at seven.
  const double untaught = 6.0 / (gallery.people + 5);
  // Generic learning cancels lighting, which also raises lookalikes' scores. The effect fades as
  // more people are enrolled.
  const double generic = gallery.generic_strength / std::max<size_t>(1, gallery.people);
  // Each member is a chance for a stranger, and a better one where people look alike. A claim gives
  // one chance, however many people there are.
  const double chances = query.claimed != 0 ? 1 : gallery.people;
  const double likeness = std::clamp(gallery.likeness, 0.0, kLikenessCap) *
                          std::log10(std::max(1.0, chances / kFewPeople));
  const double growth = std::log10(std::max(1.0, chances / kManyPeople));
  const double strictness = std::log10(kReferenceRate / query.false_accept_rate);
  return crowd_threshold + untaught * (lone_threshold - crowd_threshold) +
         generic * generic_weight + likeness * likeness_weight +
         query.degradation * degradation_weight + growth * stricter_step +
         strictness * (strictness > 0 ? stricter_step : looser_step);
}

bool Calibration::Extrapolates(size_t people, double rate) const {
  // The calibration's photos can measure a rate ten times stricter in a gallery a tenth the size,
  // but hold too few strangers for any stricter rate.
  const double share = std::max(people / measured_people, 0.1);
  return share > 1 || rate < kReferenceRate * share;
}

bool Calibration::PlainlyDifferent(const Template& face, std::span<const Template> own) const {
  const std::vector<double> unit = UnitVector(face);
  double sum = 0;
  for (const Template& photo : own) sum += InnerProduct(unit, UnitVector(photo));
  return sum < different_below * own.size();
}

}  // namespace lintel
