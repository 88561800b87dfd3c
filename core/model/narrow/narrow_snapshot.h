#pragma once

#include <vector>

#include "core/model/model.h"
#include "core/model/narrow/calibration.h"
#include "core/model/narrow/row_table.h"

namespace lintel {

// Scores probes against a fitted gallery.
class NarrowSnapshot final : public ModelSnapshot {
 public:
  // `inverse` is P, and `likeness` the mean cosine between different rows.
  NarrowSnapshot(RowTable rows, std::vector<double> inverse, double likeness,
                 const Calibration& calibration);

  Ranking Rank(const Query& query) const override;

 private:
  RowTable rows_;
  std::vector<double> inverse_;
  double likeness_;
  Calibration calibration_;
};

}  // namespace lintel
