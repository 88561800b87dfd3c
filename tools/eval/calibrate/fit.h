#pragma once

#include <span>

#include "tools/eval/calibrate/cells.h"

// From scored tries to constants. docs/research/decision.md gives the method in words.
namespace lintel::eval {

// The stranger rate for which the thresholds are given.
inline constexpr double kCalibratedRate = 0.001;

// Uses only what is not held out.
absl::StatusOr<Calibration> FitCalibration(std::span<const Site> sites,
                                           std::span<const Cell> cells);
double FitCoveredCosine(std::span<const MaskSamples> masks);

// How far the threshold could fall before more than `rate` of the cell's strangers got in.
double Headroom(const Cell& cell, const Calibration& calibration, double rate = kCalibratedRate);

// The share of these tries that would open the door.
double Admitted(std::span<const ScoredTry> tries, const Calibration& calibration);

}  // namespace lintel::eval
