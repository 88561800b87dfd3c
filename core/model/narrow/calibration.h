#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <map>
#include <span>
#include <string>

#include "core/model/model.h"

namespace lintel {

// The stranger rate for which the thresholds are given.
inline constexpr double kReferenceRate = 0.001;

// The properties of a gallery that its threshold depends on.
struct GalleryTraits {
  size_t people = 0;
  // The mean cosine between different people.
  double likeness = 0;
  // The number of generic images, as a share of the number that has full weight: 0 to 1.
  double generic_strength = 0;
};

// What the decision needs to know of one embedder. `lintel-eval calibrate` measures it, as
// docs/research/decision.md explains.
struct Calibration {
  // From a manifest's "calibration", whose names are those of the fields below. A missing, unknown
  // or senseless constant is CALIBRATION_INVALID.
  static absl::StatusOr<Calibration> From(const std::map<std::string, double>& constants);

  // The inverse of From.
  std::map<std::string, double> Constants() const;

  // The score that a match must exceed.
  double Threshold(const GalleryTraits& gallery, const Query& query) const;

  // Whether the threshold for this gallery lies beyond what was measured.
  bool Extrapolates(size_t people, double rate) const;

  // Whether `face` is plainly not the person of `own`. Far looser than a match, so that a frame
  // which the door refused can still be enrolled. False if `own` is empty.
  bool PlainlyDifferent(const Template& face, std::span<const Template> own) const;

  // The stranger rates that the rule supports.
  double min_rate = 0;
  double max_rate = 0;
  // The largest gallery in which a rate of 0.001 was measured.
  double measured_people = 0;

  // At a rate of 0.001, the threshold for one person, and for enough people to have taught LRA
  // what the site's faces share.
  double lone_threshold = 0;
  double crowd_threshold = 0;
  // How much the threshold rises for each unit of the gallery's likeness, of its generic strength
  // per person, and of the probe's degradation.
  double likeness_weight = 0;
  double generic_weight = 0;
  double degradation_weight = 0;
  // How much the threshold rises for a tenth of the rate, and falls for ten times the rate.
  double stricter_step = 0;
  double looser_step = 0;

  // The lead below which two people are too close to call.
  double margin = 0;
  // The mean cosine with a person's photos below which a face is plainly somebody else's.
  double different_below = 0;
};

}  // namespace lintel
