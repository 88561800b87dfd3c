#include "core/face/finder.h"

#include <opencv2/core.hpp>

#include <algorithm>
#include <complex>
#include <functional>
#include <numbers>

#include "core/base/error.h"
#include "core/face/align.h"
#include "core/face/choose.h"
#include "core/face/light.h"
#include "core/face/yunet.h"

namespace lintel {
namespace {

// A glance at this scale or more sees every face that is large enough to recognise. Below it, a
// face must be this many of the glance's pixels for its equals to have been seen too.
constexpr float kThoroughGlanceScale = 0.375F;
constexpr float kSurelySeenSide = 24;

constexpr int kCloseUpSide = 128;
constexpr float kCloseUpEyeDistance = 28;
constexpr float kCloseUpFaceSide = 72;

// Detector scores.
constexpr float kCandidateScore = 0.5F;
constexpr float kPlausibleScore = 0.7F;
constexpr float kConfidentScore = 0.85F;
constexpr float kCertainScore = 0.9F;
// The mean distance between a close-up's landmarks and its mirror image's, in eye distances.
constexpr float kCertainDisagreement = 0.09F;
constexpr float kPlausibleDisagreement = 0.18F;

// Bounds the work on a crowd.
constexpr size_t kMostCloseUps = 6;

float ScaleToFit(cv::Size image, cv::Size canvas) {
  return std::min(static_cast<float>(canvas.width) / image.width,
                  static_cast<float>(canvas.height) / image.height);
}

absl::StatusOr<std::vector<Face>> DetectOn(const Network& network, const cv::Mat& canvas) {
  ASSIGN_OR_RETURN(const Network::Outputs outputs, network.Run(canvas));
  std::vector<Face> faces = DecodeYuNet(outputs, canvas.size(), kCandidateScore);
  // No transform can be fitted to landmarks that have collapsed.
  std::erase_if(faces, [](const Face& face) {
    const float scale = FitSimilarity(FrontalLandmarks({}, 1), face.landmarks).Scale();
    return scale < 0.05F * SideOf(face.box) || scale > SideOf(face.box);
  });
  return faces;
}

absl::StatusOr<std::vector<Face>> ScanWhole(const Network& network, const cv::Mat& bgr) {
  const cv::Size size = network.InputSize();
  const float scale = ScaleToFit(bgr.size(), size);
  const cv::Size fitted(std::max(1, cvRound(bgr.cols * scale)),
                        std::max(1, cvRound(bgr.rows * scale)));
  const cv::Point corner = (size - fitted) / 2;
  cv::Mat canvas = cv::Mat::zeros(size, CV_8UC3);
  Brightened(Resized(bgr, fitted), {{}, fitted}).copyTo(canvas(cv::Rect(corner, fitted)));

  ASSIGN_OR_RETURN(std::vector<Face> faces, DetectOn(network, canvas));
  std::ranges::transform(faces, faces.begin(), SimilarityThrough(corner, {}, 1 / scale));
  std::erase_if(faces, [&](const Face& face) { return VisiblePart(face.box, bgr.size()).empty(); });
  return faces;
}

Face Mirrored(Face face) {
  constexpr float kLastColumn = kCloseUpSide - 1;
  face.box.x = kLastColumn - face.box.br().x;
  for (cv::Point2f& point : face.landmarks) point.x = kLastColumn - point.x;
  std::swap(face.landmarks[kLeftEye], face.landmarks[kRightEye]);
  std::swap(face.landmarks[kLeftMouth], face.landmarks[kRightMouth]);
  return face;
}

cv::Point2f CloseUpCentre() { return cv::Point2f(kCloseUpSide, kCloseUpSide) / 2; }

Similarity CloseUpByLandmarks(const Face& face) {
  const cv::Point2f between_eyes = CloseUpCentre() - cv::Point2f(0, 0.28F * kCloseUpEyeDistance);
  return FitSimilarity(face.landmarks, FrontalLandmarks(between_eyes, kCloseUpEyeDistance));
}

Similarity CloseUpByBox(const Face& face, int quarter_turns) {
  return SimilarityThrough(CentreOf(face.box), CloseUpCentre(),
                           std::polar(kCloseUpFaceSide / SideOf(face.box),
                                      quarter_turns * std::numbers::pi_v<float> / 2));
}

// What a close-up showed. A score of 0 means no face.
struct Sighting {
  Face face;
  float disagreement = 0;

  bool Reaches(float score, float most_disagreement) const {
    return face.score >= score && disagreement <= most_disagreement;
  }
};

absl::StatusOr<Sighting> LookClosely(const Network& network, const cv::Mat& bgr,
                                     const Similarity& view) {
  const cv::Rect2f middle =
      BoxAround(CloseUpCentre(), cv::Size2f(1.5F, 1.8F) * kCloseUpEyeDistance);
  cv::Mat canvas = Brightened(Warp(bgr, view, network.InputSize(), cv::BORDER_CONSTANT), middle);
  std::array<Face, 2> seen;
  for (Face& face : seen) {
    ASSIGN_OR_RETURN(const std::vector<Face> faces, DetectOn(network, canvas));
    const auto central = std::ranges::find_if(
        faces, [&](const Face& one) { return middle.contains(CentreOf(one.box)); });
    if (central == faces.end()) return Sighting{};
    face = *central;
    cv::flip(canvas, canvas, 1);
  }

  const Face& direct = seen[0];
  const Face mirror = Mirrored(seen[1]);
  Face mean{
      .box = {(direct.box.tl() + mirror.box.tl()) / 2, (direct.box.br() + mirror.box.br()) / 2},
      .score = (direct.score + mirror.score) / 2};
  float distance = 0;
  for (size_t k = 0; k < mean.landmarks.size(); ++k) {
    mean.landmarks[k] = (direct.landmarks[k] + mirror.landmarks[k]) / 2;
    distance += cv::norm(direct.landmarks[k] - mirror.landmarks[k]) / mean.landmarks.size();
  }
  return Sighting{view.Inverse()(mean), distance / kCloseUpEyeDistance};
}

}  // namespace

absl::StatusOr<std::shared_ptr<const FaceFinder>> FaceFinder::Load(const Manifest& yunet,
                                                                   int callers) {
  const auto load = [&](int width, int height) {
    return Network::Load(yunet, {{width, height}, YuNetOutputs(), callers});
  };
  auto finder = std::make_shared<FaceFinder>();
  ASSIGN_OR_RETURN(finder->glance_, load(256, 192));
  ASSIGN_OR_RETURN(finder->search_, load(640, 480));
  ASSIGN_OR_RETURN(finder->close_up_, load(kCloseUpSide, kCloseUpSide));
  return finder;
}

absl::StatusOr<std::vector<Face>> FaceFinder::Find(const cv::Mat& bgr) const {
  ASSIGN_OR_RETURN(std::vector<Face> candidates, ScanWhole(*glance_, bgr));
  ASSIGN_OR_RETURN(std::vector<Face> faces, Examine(bgr, std::move(candidates)));
  const float scale = ScaleToFit(bgr.size(), glance_->InputSize());
  if (scale >= kThoroughGlanceScale ||
      (!faces.empty() && SideOf(faces[0].box) * scale >= kSurelySeenSide)) {
    return faces;
  }
  ASSIGN_OR_RETURN(candidates, ScanWhole(*search_, bgr));
  return Examine(bgr, std::move(candidates));
}

absl::StatusOr<std::vector<Face>> FaceFinder::Examine(const cv::Mat& bgr,
                                                      std::vector<Face> candidates) const {
  std::ranges::stable_sort(candidates, std::greater(), [&](const Face& face) {
    return VisiblePart(face.box, bgr.size()).area();
  });
  candidates.resize(std::min(candidates.size(), kMostCloseUps));
  std::vector<Face> faces;
  for (const Face& candidate : candidates) {
    if (!faces.empty() && IsBehind(candidate, faces[0], bgr.size())) break;
    ASSIGN_OR_RETURN(const std::optional<Face> face, Confirm(bgr, candidate));
    if (!face || VisiblePart(face->box, bgr.size()).empty()) continue;
    const auto same = [&](const Face& known) {
      return cv::norm(CentreOf(known.box) - CentreOf(face->box)) < SideOf(known.box) / 4;
    };
    if (std::ranges::none_of(faces, same)) faces.push_back(*face);
  }
  return faces;
}

absl::StatusOr<std::optional<Face>> FaceFinder::Confirm(const cv::Mat& bgr,
                                                        const Face& candidate) const {
  ASSIGN_OR_RETURN(Sighting best, LookClosely(*close_up_, bgr, CloseUpByLandmarks(candidate)));
  if (best.Reaches(kCertainScore, kCertainDisagreement)) return best.face;

  // YuNet also fires on a face that is sideways or upside down, and invents upright landmarks for
  // it. The true way up scores higher.
  Sighting turned;
  for (int quarter_turns = 1; quarter_turns < 4; ++quarter_turns) {
    ASSIGN_OR_RETURN(const Sighting sighting,
                     LookClosely(*close_up_, bgr, CloseUpByBox(candidate, quarter_turns)));
    if (sighting.face.score > turned.face.score) turned = sighting;
  }
  if (turned.face.score > std::max(best.face.score, kPlausibleScore)) {
    ASSIGN_OR_RETURN(best, LookClosely(*close_up_, bgr, CloseUpByLandmarks(turned.face)));
    if (best.Reaches(kConfidentScore, kPlausibleDisagreement)) return best.face;
    return std::nullopt;
  }

  if (best.Reaches(kPlausibleScore, kPlausibleDisagreement)) return best.face;
  // A crop with no head around the face looks more like one when it fills the view.
  if (candidate.score >= kConfidentScore) return candidate;
  return std::nullopt;
}

}  // namespace lintel
