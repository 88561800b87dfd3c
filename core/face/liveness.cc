#include "core/face/liveness.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/face/align.h"
#include "core/face/colour.h"
#include "core/face/gates.h"
#include "core/face/light.h"
#include "core/face/surround.h"

namespace lintel {
namespace {

constexpr size_t kLivenessClasses = 3;
constexpr size_t kLiveClass = 1;
constexpr int kInputSide = 80;

// The sides of the squares around the face, as multiples of the face's side, in which its skin
// colour and the picture's colour range are measured.
constexpr double kSkinContext = 0.7;
constexpr double kColourContext = 2;
// The square that the networks see, which takes in a print's edges and the hands on them. They were
// trained on 2.7 and 4, but in so wide a square they judge the room: they pass prints before a bare
// wall, and take a door frame behind a live face for a print's edge. Near the camera, the frame has
// no room for a wider square anyway.
constexpr double kSceneContext = 2.3;

// Log odds. In a good picture, live faces have about 4 and hardly ever under -1; prints have -6 or
// less. A poor picture brings both toward 0.
constexpr double kLeastLiveOdds = -0.5;
constexpr double kSurelyLiveOdds = 2;
constexpr double kSurelyPrintOdds = -6;
constexpr double kLeastProbability = 1e-6;

// A print's edge is lost where both the paper and what is behind it burn out. So the more of the
// surround is white, beyond what a window or a lamp takes up, the surer the networks must be.
constexpr double kUsualBurntShare = 0.15;
constexpr double kOddsPerBurntShare = 8;
constexpr int kBurntLevel = 248;
// The networks must also be surer of a face with more than this share burnt out.
constexpr double kUsualWhiteShare = 0.6;

// Limits for WhyItFailed. These faults alone refuse no frame, but can explain why a live face
// failed.
constexpr float kNarrowestFace = 0.8F;
constexpr float kWidestFace = 1.2F;
// Limits on Quality::breadth. The detector's box shows a squeezed frame more reliably than its
// landmarks do.
constexpr float kSqueezedBreadth = 0.68F;
constexpr float kNarrowBreadth = 0.74F;
constexpr float kBurntFace = 0.2F;
constexpr float kSoftFace = 0.8F;
constexpr float kNoisyFace = 0.035F;
constexpr float kDimContrast = 40;
constexpr float kNarrowContext = 2;

double BurntShare(const cv::Mat& bgr) {
  cv::Mat burnt;
  cv::inRange(bgr, cv::Scalar::all(kBurntLevel), cv::Scalar::all(255), burnt);
  return static_cast<double>(cv::countNonZero(burnt)) / burnt.total();
}

// The log odds that a face must exceed. `burnt` is the share of the square that is burnt out to
// white, and `white` is that share of the face.
double LeastOdds(double burnt, double white) {
  const double of_surround = std::max(burnt - kUsualBurntShare, 0.0);
  // Glare on both hides the paper's surface as well as its edge.
  const double of_both = std::min(of_surround, white);
  return kLeastLiveOdds +
         kOddsPerBurntShare * (of_surround + of_both + std::max(white - kUsualWhiteShare, 0.0));
}

// The eyes' distance over that from the eyes to the mouth: about 1.
float WidthOverHeight(const Landmarks& at) {
  const cv::Point2f down = (at[kLeftMouth] + at[kRightMouth] - at[kLeftEye] - at[kRightEye]) / 2;
  return static_cast<float>(cv::norm(at[kRightEye] - at[kLeftEye]) / cv::norm(down));
}

Refusal WhyItFailed(double odds, double burnt, cv::Size picture, const Face& face,
                    const Quality& quality) {
  // A squeezed frame and a turned head both narrow the face. Either can make the networks sure that
  // a live face is a print, so this test comes first.
  const float shape = WidthOverHeight(face.landmarks);
  if (shape < kNarrowestFace || shape > kWidestFace || quality.breadth < kSqueezedBreadth) {
    return quality.turn > kEnrolmentLimits.most_turn ? Refusal::kTurned : Refusal::kStretched;
  }
  if (odds < kSurelyPrintOdds) return Refusal::kSpoofSuspected;
  if (burnt > kUsualBurntShare || quality.white > kBurntFace) return Refusal::kTooBright;
  if (quality.noise > kNoisyFace || quality.contrast < kDimContrast) return Refusal::kTooDark;
  if (std::min(picture.width, picture.height) < kNarrowContext * quality.side)
    return Refusal::kTightCrop;
  if (quality.sharpness < kSoftFace) return Refusal::kBlurred;
  return quality.breadth < kNarrowBreadth ? Refusal::kStretched : Refusal::kSpoofSuspected;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const LivenessJudge>> LivenessJudge::Load(
    std::span<const Manifest> manifests, Networks& networks) {
  LINTEL_CHECK(!manifests.empty());
  auto judge = std::make_shared<LivenessJudge>();
  for (const Manifest& manifest : manifests) {
    const cv::Size size(kInputSide, kInputSide);
    ASSIGN_OR_RETURN(const Networks::List loaded, networks.Load(manifest, {{.input_size = size}}));
    if (loaded[0]->OutputSize(0) != kLivenessClasses) {
      return ModelMissing(manifest.name, "its output is not three probabilities");
    }
    judge->networks_.push_back(loaded[0]);
  }
  return judge;
}

absl::StatusOr<Liveness> LivenessJudge::Check(const cv::Mat& bgr, Face face,
                                              const Quality& quality) const {
  const cv::Rect inside_bars = WithoutBlackBars(bgr, face.box);
  const cv::Mat picture = bgr(inside_bars);
  face = SimilarityThrough(inside_bars.tl(), {}, 1)(face);

  const cv::Rect near_face = ContextSquare(face.box, kColourContext, picture.size());
  const ColourRange range = ColourRangeOf(picture(near_face & cv::Rect({}, picture.size())));
  if (range == ColourRange::kNone) return Liveness{.refusal = Refusal::kGreyImage};
  if (range == ColourRange::kScrambled) return Liveness{.refusal = Refusal::kWrongColours};
  if (!HasRoomAround(face.box, picture.size())) return Liveness{.refusal = Refusal::kTightCrop};
  const cv::Mat scene = SampleAround(picture, face.box, kSceneContext, 48);
  const FaceColours colours{cv::mean(SampleAround(picture, face.box, kSkinContext, 24)),
                            cv::mean(scene)};

  cv::Mat square = Turned(SampleWithoutNoise(picture, face.box, kSceneContext, kInputSide,
                                             quality.noise * quality.contrast),
                          QuarterTurnsToUpright(face.landmarks));
  const double burnt = BurntShare(square);
  const double least_odds = LeastOdds(burnt, quality.white);
  const int highlight = Levels(scene).Percentile(0.99);
  ASSIGN_OR_RETURN(double odds, LogOdds(square, Daylight(colours, highlight)));

  // With red and blue swapped, the networks pass live faces and many prints. So unless the colours
  // are plainly right, the face must pass either way round.
  if (odds > least_odds && (odds < kSurelyLiveOdds || !IsPlainlySkin(colours))) {
    cv::cvtColor(square, square, cv::COLOR_BGR2RGB);
    ASSIGN_OR_RETURN(const double swapped,
                     LogOdds(square, Daylight(WithRedAndBlueSwapped(colours), highlight)));
    odds = std::min(odds, swapped);
  }
  // A face without the colour of skin is blamed on the camera, unless the networks are sure that it
  // is a print: some prints come out blue.
  const bool skin = range == ColourRange::kFaint ? IsWarm(colours) : CouldBeSkin(colours);
  if (!skin && odds >= kSurelyPrintOdds) {
    return Liveness{.refusal = Refusal::kWrongColours};
  }
  if (odds > least_odds) {
    return Liveness{.checked = true, .refusal = Refusal::kNone, .sure = odds >= kSurelyLiveOdds};
  }
  return Liveness{.checked = true,
                  .refusal = WhyItFailed(odds, burnt, picture.size(), face, quality)};
}

absl::StatusOr<double> LivenessJudge::LogOdds(const cv::Mat& square,
                                              const Daylight& daylight) const {
  const cv::Mat relit = daylight.Relit(square);
  double sum = 0;
  for (const std::shared_ptr<const Network>& network : networks_) {
    ASSIGN_OR_RETURN(const Network::Outputs outputs, network->Run(relit));
    const double live =
        std::clamp<double>(outputs[0][kLiveClass], kLeastProbability, 1 - kLeastProbability);
    sum += std::log(live / (1 - live));
  }
  return sum / networks_.size();
}

}  // namespace lintel
