#pragma once

#include <span>

#include "tools/eval/calibrate/cells.h"

// From scored tries to constants. docs/research/decision.md gives the method in words.
namespace lintel::eval {

// Fits on the sites and cells that are not held out.
absl::StatusOr<Calibration> FitCalibration(std::span<const Site> sites,
                                           std::span<const Cell> cells);
// The value of Embedding::MaskedCosine that divides bare faces from masked ones.
double FitCoveredCosine(std::span<const MaskSamples> masks);

// How far the threshold could fall before more than `rate` of the cell's strangers got in.
double Headroom(const Cell& cell, const Calibration& calibration, double rate = kReferenceRate);

// The share of these tries that would open the door.
double Admitted(std::span<const ScoredTry> tries, const Calibration& calibration);

}  // namespace lintel::eval
