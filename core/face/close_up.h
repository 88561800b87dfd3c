#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

#include <optional>

#include "core/face/face.h"
#include "core/inference/network.h"

namespace lintel {

inline constexpr int kCloseUpSide = 128;

// Runs the detector again on a close-up of a candidate, rotated upright and scaled to a standard
// size, and on its mirror image. This makes the landmarks independent of the face's size and tilt.
// Returns nullopt if the candidate is no face, or if its landmarks cannot be trusted.
//
// `yunet` takes squares of kCloseUpSide. It runs twice for a clear, upright face and at most 19
// times.
absl::StatusOr<std::optional<Face>> ConfirmFace(const Network& yunet, const cv::Mat& bgr,
                                                const Face& candidate);

}  // namespace lintel
