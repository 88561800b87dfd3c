#include "core/model/decision.h"

#include <cmath>

namespace lintel {

Refusal Decide(const Ranking& ranking, RecordNumber claimed) {
  if (ranking.candidates.empty()) return Refusal::kUnknownFace;
  if (std::isinf(ranking.threshold)) return Refusal::kGalleryTooSmall;
  const Candidate& best = ranking.candidates[0];
  // Written so that a NaN refuses.
  const bool above_threshold = best.score > ranking.threshold;
  if (claimed != 0 && (best.person != claimed || !above_threshold)) {
    return Refusal::kNotTheClaimedPerson;
  }
  if (!above_threshold) return Refusal::kUnknownFace;
  if (ranking.candidates.size() > 1 && best.score - ranking.candidates[1].score < ranking.margin) {
    return Refusal::kTooCloseToCall;
  }
  return Refusal::kNone;
}

}  // namespace lintel
