#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <map>
#include <span>
#include <string>

#include "core/base/types.h"

namespace lintel {

// What the decision needs to know of one embedder. docs/decision.md says how each was measured.
struct Calibration {
  // From a manifest's "calibration", whose names are those of the fields below. A missing, unknown
  // or senseless constant is CALIBRATION_INVALID.
  static absl::StatusOr<Calibration> From(const std::map<std::string, double>& constants);

  // The score that a match must exceed. `likeness` is the mean cosine between different people.
  double Threshold(size_t people, double likeness, double rate, bool verifying) const;

  // Whether the threshold for this gallery lies beyond what was measured.
  bool Extrapolates(size_t people, double rate) const;

  // Whether `face` is plainly not the person of `own`. Far looser than a match, so that a frame
  // which the door refused can still be enrolled. False if `own` is empty.
  bool PlainlyDifferent(const Template& face, std::span<const Template> own) const;

  // The stranger rates that the rule supports.
  double min_rate = 0;
  double max_rate = 0;
  // The smallest rate for one pair of faces at which the threshold was measured.
  double measured_pair_rate = 0;

  double lone_threshold = 0;
  double crowd_floor = 0;
  double pair_threshold = 0;
  double per_decade = 0;
  double likeness_weight = 0;
  double margin = 0;
  double different_below = 0;
};

}  // namespace lintel
