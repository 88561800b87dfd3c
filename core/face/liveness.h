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
  // Whether the networks' answer counted. If not, `refusal` says why their answer means nothing.
  bool checked = false;
  // kNone for a live face. One that fails is kSpoofSuspected, unless a fault of the picture would
  // make a live face fail like that: then it is the fault.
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
