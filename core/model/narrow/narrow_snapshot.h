#pragma once

#include <vector>

#include "core/model/model.h"
#include "core/model/narrow/calibration.h"
#include "core/model/narrow/row_table.h"

namespace lintel {

// Scores probes against a fitted gallery: one scan for a shortlist, then all else in double
// precision on the shortlist alone.
class NarrowSnapshot final : public ModelSnapshot {
 public:
  // `inverse` is the matrix P of ridge_inverse.h.
  NarrowSnapshot(RowTable rows, std::vector<double> inverse, const GalleryTraits& traits,
                 const Calibration& calibration);

  Ranking Rank(const Query& query) const override;
  bool IsAnotherPerson(const Template& face, std::span<const Template> own) const override;

 private:
  RowTable rows_;
  std::vector<double> inverse_;
  GalleryTraits traits_;
  Calibration calibration_;
};

}  // namespace lintel
