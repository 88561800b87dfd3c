#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/model/narrow/calibration.h"
#include "tools/eval/calibrate/samples.h"

namespace lintel::eval {

// One photo's try at one gallery. It holds all that a decision needs but the constants.
struct ScoredTry {
  GalleryTraits gallery;
  // The best candidate's score, or -1 if the photo was refused or a member was taken for somebody
  // else.
  double score = -1;
  double lead = 1;  // Over the runner-up.
  double degradation = 0;

  // The score, less the threshold.
  double Excess(const Calibration& calibration, double rate) const;
};

// Many galleries of one size at one site, and the tries that were made at them.
struct Cell {
  const Site* site = nullptr;
  size_t people = 0;
  bool generic = false;  // The galleries have learned from other people of the site.
  std::vector<ScoredTry> members, strangers;
};

// The cells of every site, scored by the server's own model.
std::vector<Cell> ScoreCells(std::span<const Site> sites, uint64_t seed, int threads);

// The value that at most this share of `values` exceed. 0 if there are none.
double ExceededBy(std::vector<double> values, double share);

}  // namespace lintel::eval
