#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

#include <memory>
#include <span>
#include <vector>

#include "core/base/types.h"
#include "core/face/colour.h"
#include "core/face/face.h"
#include "core/face/quality.h"
#include "core/inference/network.h"

namespace lintel {

struct Liveness {
  // False if the picture cannot be judged, as when it is grey. `refusal` then says why.
  bool checked = false;
  // kNone for a live face. A face that fails gets kSpoofSuspected, or else the fault of the
  // picture, such as kTooDark, that could have made a live face fail.
  Refusal refusal = Refusal::kSpoofSuspected;
  bool sure = false;  // It passed, and by a wide margin.
};

// Tells a live face from a print, in one colour frame. docs/liveness.md has its limits.
// Thread-safe.
class LivenessJudge {
 public:
  static absl::StatusOr<std::shared_ptr<const LivenessJudge>> Load(
      std::span<const Manifest> manifests, Networks& networks);

  absl::StatusOr<Liveness> Check(const cv::Mat& bgr, Face face, const Quality& quality) const;

 private:
  // The log of the odds that the face is live, as the mean over the networks.
  absl::StatusOr<double> LogOdds(const cv::Mat& square, const Daylight& daylight) const;

  std::vector<std::shared_ptr<const Network>> networks_;
};

}  // namespace lintel
