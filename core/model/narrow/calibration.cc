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

struct CalibrationField {
  std::string_view name;
  double Calibration::* member;
};

// Each is a rate, a cosine or a share of one, so each lies between 0 and 1.
constexpr auto kCalibrationFields = std::to_array<CalibrationField>({
    {"min_rate", &Calibration::min_rate},
    {"max_rate", &Calibration::max_rate},
    {"measured_pair_rate", &Calibration::measured_pair_rate},
    {"lone_threshold", &Calibration::lone_threshold},
    {"crowd_floor", &Calibration::crowd_floor},
    {"pair_threshold", &Calibration::pair_threshold},
    {"per_decade", &Calibration::per_decade},
    {"likeness_weight", &Calibration::likeness_weight},
    {"margin", &Calibration::margin},
    {"different_below", &Calibration::different_below},
});

absl::Status InvalidCalibration(std::string_view problem) {
  return InvalidArgument(
      "CALIBRATION_INVALID",
      fmt::format("The calibration {}. Mend the embedder's manifest; docs/decision.md lists the "
                  "constants.",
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
  for (const auto& [name, member] : kCalibrationFields) {
    const auto found = constants.find(std::string(name));
    if (found == constants.end()) return InvalidCalibration(fmt::format("lacks \"{}\"", name));
    const bool in_range = found->second > 0 && found->second < 1;
    if (!in_range) {
      return InvalidCalibration(
          fmt::format("has {} = {}, which must lie between 0 and 1", name, found->second));
    }
    calibration.*member = found->second;
  }
  if (calibration.min_rate > calibration.max_rate) {
    return InvalidCalibration("has a min_rate above its max_rate");
  }
  return calibration;
}

double Calibration::Threshold(size_t people, double likeness, double rate, bool verifying) const {
  const double untaught = 6.0 / (people + 5);
  const double tail = pair_threshold + per_decade * std::log10(verifying ? 1 : people);
  const double crowd = std::max(crowd_floor, tail) + likeness_weight * std::max(likeness, 0.0);
  const double decades = std::log10(0.001 / rate);
  return untaught * lone_threshold + (1 - untaught) * crowd +
         decades * (decades > 0 ? per_decade : per_decade / 2);
}

bool Calibration::Extrapolates(size_t people, double rate) const {
  return rate < measured_pair_rate * std::max<size_t>(people, 1);
}

bool Calibration::PlainlyDifferent(const Template& face, std::span<const Template> own) const {
  if (own.empty()) return false;
  LINTEL_CHECK(face.size() == own[0].size());
  return InnerProduct(UnitVector(face), MeanDirection(own)) < different_below;
}

}  // namespace lintel
