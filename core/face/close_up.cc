#include "core/face/close_up.h"

#include <opencv2/core.hpp>

#include <algorithm>
#include <complex>
#include <numbers>
#include <vector>

#include "core/base/error.h"
#include "core/face/align.h"
#include "core/face/light.h"
#include "core/face/yunet.h"

namespace lintel {
namespace {

// The size of a face in a close-up, in pixels.
constexpr float kCloseUpEyeDistance = 28;
constexpr float kCloseUpFaceSide = 72;

// Detector scores.
constexpr float kPlausibleScore = 0.7F;
constexpr float kLikelyScore = 0.8F;
constexpr float kConfidentScore = 0.85F;
constexpr float kCertainScore = 0.9F;
// The mean distance between a close-up's landmarks and its mirror image's, in eye distances.
constexpr float kCertainDisagreement = 0.09F;
constexpr float kPlausibleDisagreement = 0.18F;

constexpr int kOrientations = 8;
constexpr int kMostStraightenings = 3;
constexpr float kStraightEnough = 0.07F;  // Radians.

// The face found in a close-up, in the image's coordinates. A score of 0 means that there was none.
struct CloseUpResult {
  Face face;
  float disagreement = 0;  // Between the close-up and its mirror image; see above.

  bool Reaches(float score, float most_disagreement) const {
    return face.score >= score && disagreement <= most_disagreement;
  }
};

cv::Point2f CloseUpCentre() { return cv::Point2f(kCloseUpSide, kCloseUpSide) / 2; }

Similarity CloseUpByLandmarks(const Face& face) {
  const cv::Point2f between_eyes = CloseUpCentre() - cv::Point2f(0, 0.28F * kCloseUpEyeDistance);
  return FitSimilarity(face.landmarks, FrontalLandmarks(between_eyes, kCloseUpEyeDistance));
}

Similarity CloseUpByBox(const Face& face, float angle) {
  return SimilarityThrough(CentreOf(face.box), CloseUpCentre(),
                           std::polar(kCloseUpFaceSide / SideOf(face.box), angle));
}

cv::Rect2f CloseUpMiddle() {
  return BoxAround(CloseUpCentre(), cv::Size2f(1.5F, 1.8F) * kCloseUpEyeDistance);
}

cv::Mat CloseUpCanvas(const cv::Mat& bgr, const Similarity& view) {
  return BrightenedFace(Warp(bgr, view, {kCloseUpSide, kCloseUpSide}, cv::BORDER_CONSTANT),
                        CloseUpMiddle());
}

absl::StatusOr<Face> FaceInMiddle(const Network& yunet, const cv::Mat& canvas) {
  ASSIGN_OR_RETURN(const std::vector<Face> faces, DetectFaces(yunet, canvas));
  const auto central = std::ranges::find_if(
      faces, [](const Face& face) { return CloseUpMiddle().contains(CentreOf(face.box)); });
  return central == faces.end() ? Face{} : *central;
}

Face Mirrored(Face face) {
  constexpr float kLastColumn = kCloseUpSide - 1;
  face.box.x = kLastColumn - face.box.br().x;
  for (cv::Point2f& point : face.landmarks) point.x = kLastColumn - point.x;
  std::swap(face.landmarks[kLeftEye], face.landmarks[kRightEye]);
  std::swap(face.landmarks[kLeftMouth], face.landmarks[kRightMouth]);
  return face;
}

// Detects in the close-up `view` and in its mirror image, and averages the two faces.
absl::StatusOr<CloseUpResult> DetectWithMirror(const Network& yunet, const cv::Mat& bgr,
                                               const Similarity& view) {
  cv::Mat canvas = CloseUpCanvas(bgr, view);
  ASSIGN_OR_RETURN(const Face direct, FaceInMiddle(yunet, canvas));
  if (direct.score == 0) return CloseUpResult{};
  cv::flip(canvas, canvas, 1);
  ASSIGN_OR_RETURN(const Face flipped, FaceInMiddle(yunet, canvas));
  if (flipped.score == 0) return CloseUpResult{};

  const Face mirror = Mirrored(flipped);
  Face mean{
      .box = {(direct.box.tl() + mirror.box.tl()) / 2, (direct.box.br() + mirror.box.br()) / 2},
      .score = (direct.score + mirror.score) / 2};
  float distance = 0;
  for (size_t k = 0; k < mean.landmarks.size(); ++k) {
    mean.landmarks[k] = (direct.landmarks[k] + mirror.landmarks[k]) / 2;
    distance += cv::norm(direct.landmarks[k] - mirror.landmarks[k]) / mean.landmarks.size();
  }
  return CloseUpResult{view.Inverse()(mean), distance / kCloseUpEyeDistance};
}

// Takes close-ups, each aligned by the landmarks from the one before, until the face is upright.
// YuNet underestimates a tilt, so one correction may not be enough.
absl::StatusOr<CloseUpResult> Straighten(const Network& yunet, const cv::Mat& bgr,
                                         const Face& face) {
  CloseUpResult result{face};
  for (int round = 0; round < kMostStraightenings; ++round) {
    const Similarity view = CloseUpByLandmarks(result.face);
    ASSIGN_OR_RETURN(result, DetectWithMirror(yunet, bgr, view));
    if (result.face.score == 0) break;
    const float tilt = std::arg(CloseUpByLandmarks(result.face).factor / view.factor);
    if (std::abs(tilt) < kStraightEnough) break;
  }
  return result;
}

// The best-scoring face among close-ups rotated by each multiple of 45 degrees but 0.
absl::StatusOr<Face> BestOtherOrientation(const Network& yunet, const cv::Mat& bgr,
                                          const Face& candidate) {
  Face best;
  for (int step = 1; step < kOrientations; ++step) {
    const Similarity view =
        CloseUpByBox(candidate, 2 * std::numbers::pi_v<float> * step / kOrientations);
    ASSIGN_OR_RETURN(const Face face, FaceInMiddle(yunet, CloseUpCanvas(bgr, view)));
    if (face.score > best.score) best = view.Inverse()(face);
  }
  return best;
}

}  // namespace

absl::StatusOr<std::optional<Face>> ConfirmFace(const Network& yunet, const cv::Mat& bgr,
                                                const Face& candidate) {
  ASSIGN_OR_RETURN(const CloseUpResult upright, Straighten(yunet, bgr, candidate));
  if (upright.Reaches(kCertainScore, kCertainDisagreement)) return upright.face;

  // YuNet also fires on a face that is far from upright, and invents upright landmarks for it. The
  // true way up scores higher.
  ASSIGN_OR_RETURN(const Face other, BestOtherOrientation(yunet, bgr, candidate));
  if (other.score > std::max(upright.face.score, kPlausibleScore)) {
    ASSIGN_OR_RETURN(const CloseUpResult turned, Straighten(yunet, bgr, other));
    if (turned.Reaches(kConfidentScore, kPlausibleDisagreement)) return turned.face;
    if (other.score > candidate.score) return std::nullopt;
  }

  // In an image cropped tightly to the face, the first detection is better than a close-up's.
  if (candidate.score >= std::max(upright.face.score, kLikelyScore)) return candidate;
  if (upright.Reaches(kPlausibleScore, kPlausibleDisagreement)) return upright.face;
  return std::nullopt;
}

}  // namespace lintel
