#include "core/face/finder.h"

#include <opencv2/core.hpp>

#include <algorithm>
#include <functional>
#include <optional>

#include "core/base/error.h"
#include "core/face/align.h"
#include "core/face/choose.h"
#include "core/face/close_up.h"
#include "core/face/light.h"
#include "core/face/yunet.h"

namespace lintel {
namespace {

// A face's side, in the medium scan's pixels. If the largest face found is smaller, a second of
// about its size may have been missed, so the large scan runs too.
constexpr float kLeastMediumScanFace = 32;

// The small scan is enough if it finds one face with a side in this range, in its own pixels, and
// with this score. If the face is smaller, a second one that should keep the door shut could go
// unseen. If it is larger, the image is cropped to the face; close-ups fail on such crops, so the
// landmarks must come from a finer scan.
constexpr float kLeastSmallScanFace = 26;
constexpr float kMostSmallScanFace = kCloseUpSide / 2.0F;
constexpr float kLeastSmallScanScore = 0.85F;

// The large scan reliably finds a face of 40 of its pixels. An image that it would have to shrink
// by more than half is therefore scanned in two overlapping parts. A 1080p frame, landscape or
// portrait, is then scanned at half scale.
constexpr int kLargeScanSide = 544;
constexpr int kLargeScanOverlap = 128;
constexpr float kLeastOnePartScale = 0.5F;

// A detection this confident is taken for a person even if it cannot be confirmed.
constexpr float kSomebodyScore = 0.6F;

// Bounds the work on a crowd.
constexpr size_t kMostCandidates = 6;

float ScaleToFit(cv::Size image, cv::Size canvas) {
  return std::min(static_cast<float>(canvas.width) / image.width,
                  static_cast<float>(canvas.height) / image.height);
}

// Scales and brightens the image, centres it on the network's input, and returns the faces in the
// image's own coordinates.
absl::StatusOr<std::vector<Face>> ScanWhole(const Network& network, const cv::Mat& bgr, float scale,
                                            double least_gamma) {
  const cv::Size size = network.InputSize();
  const cv::Size fitted(std::max(1, cvRound(bgr.cols * scale)),
                        std::max(1, cvRound(bgr.rows * scale)));
  const cv::Point corner = (size - fitted) / 2;
  cv::Mat canvas = cv::Mat::zeros(size, CV_8UC3);
  BrightenedScene(Resized(bgr, fitted), least_gamma).copyTo(canvas(cv::Rect(corner, fitted)));

  ASSIGN_OR_RETURN(std::vector<Face> faces, DetectFaces(network, canvas));
  std::ranges::transform(faces, faces.begin(), SimilarityThrough(corner, {}, 1 / scale));
  std::erase_if(faces, [&](const Face& face) { return VisiblePart(face.box, bgr.size()).empty(); });
  return faces;
}

// The large scan, in one part or two. It brightens by gain alone: a gamma would bring out a face in
// shadow, but wash out a lit one at night.
absl::StatusOr<std::vector<Face>> ScanLarge(const Network& network, const cv::Mat& bgr) {
  const float whole = ScaleToFit(bgr.size(), network.InputSize());
  const bool wide = bgr.cols > bgr.rows;
  const int length = std::max(bgr.cols, bgr.rows);
  const int part_length =
      std::max(1, length * kLargeScanSide / (2 * kLargeScanSide - kLargeScanOverlap));
  const cv::Size part = wide ? cv::Size(part_length, bgr.rows) : cv::Size(bgr.cols, part_length);
  const float scale = ScaleToFit(part, network.InputSize());
  if (whole >= std::min(scale, kLeastOnePartScale)) {
    return ScanWhole(network, bgr, std::min(whole, 1.0F), 1);
  }

  std::vector<Face> faces;
  for (const cv::Point corner : {cv::Point(), cv::Point(bgr.size() - part)}) {
    ASSIGN_OR_RETURN(const std::vector<Face> found,
                     ScanWhole(network, bgr({corner, part}), scale, 1));
    for (const Face& in_part : found) {
      const Face face = SimilarityThrough({}, corner, 1)(in_part);
      // Leave a face well past the middle to the other part, since this part may cut it off.
      const float past_middle =
          (wide ? CentreOf(face.box).x : CentreOf(face.box).y) - length / 2.0F;
      if ((corner == cv::Point() ? past_middle : -past_middle) < SideOf(face.box) / 4)
        faces.push_back(face);
    }
  }
  return faces;
}

bool IsAmong(const Face& face, const std::vector<Face>& known) {
  return std::ranges::any_of(known, [&](const Face& other) {
    return cv::norm(CentreOf(other.box) - CentreOf(face.box)) < SideOf(other.box) / 3;
  });
}

}  // namespace

absl::StatusOr<std::shared_ptr<const FaceFinder>> FaceFinder::Load(const Manifest& yunet,
                                                                   Networks& networks) {
  const std::vector<NetworkOptions> uses = {
      {.input_size = {256, 192}, .heads = YuNetHeads()},
      {.input_size = {kCloseUpSide, kCloseUpSide}, .heads = YuNetHeads()},
      {.input_size = {kLargeScanSide, kLargeScanSide}, .heads = YuNetHeads(), .lazy = true}};
  ASSIGN_OR_RETURN(const Networks::List loaded, networks.Load(yunet, uses));
  auto finder = std::make_shared<FaceFinder>();
  finder->medium_scan_ = loaded[0];
  finder->close_up_ = loaded[1];
  finder->large_scan_ = loaded[2];
  return finder;
}

absl::StatusOr<std::vector<Face>> FaceFinder::Find(const cv::Mat& bgr, const Filter& counts) const {
  ASSIGN_OR_RETURN(std::vector<Face> faces, Scan(bgr, counts));
  const int quarter_turns = faces.empty() ? 0 : QuarterTurnsToUpright(faces[0].landmarks);
  if (quarter_turns == 0) return faces;

  // The image is sideways or upside down. The detector then misses half the faces, so the one found
  // may be a bystander's. Turn the image upright and scan again.
  const auto turn_back = TurnOf(bgr.size(), quarter_turns).Inverse();
  const auto counts_turned = [&](const Face& face, bool confirmed) {
    return counts(turn_back(face), confirmed);
  };
  ASSIGN_OR_RETURN(faces, Scan(Turned(bgr, quarter_turns), counts_turned));
  std::ranges::transform(faces, faces.begin(), turn_back);
  return faces;
}

absl::StatusOr<std::vector<Face>> FaceFinder::ScanForOneNearFace(const cv::Mat& bgr,
                                                                 const Filter& counts) const {
  const float scale = ScaleToFit(bgr.size(), close_up_->InputSize());
  ASSIGN_OR_RETURN(std::vector<Face> faces, ScanWhole(*close_up_, bgr, scale, kLeastGamma));
  const auto is_near = [&](const Face& face) {
    const float side = SideOf(face.box) * scale;
    return side >= kLeastSmallScanFace && side <= kMostSmallScanFace &&
           face.score >= kLeastSmallScanScore;
  };
  if (faces.size() != 1 || !is_near(faces[0])) return std::vector<Face>();
  return ConfirmForeground(bgr, std::move(faces), counts);
}

absl::StatusOr<std::vector<Face>> FaceFinder::Scan(const cv::Mat& bgr, const Filter& counts) const {
  ASSIGN_OR_RETURN(std::vector<Face> near, ScanForOneNearFace(bgr, counts));
  if (!near.empty()) return near;

  const float scale = ScaleToFit(bgr.size(), medium_scan_->InputSize());
  ASSIGN_OR_RETURN(std::vector<Face> candidates, ScanWhole(*medium_scan_, bgr, scale, kLeastGamma));
  ASSIGN_OR_RETURN(std::vector<Face> faces, ConfirmForeground(bgr, candidates, counts));
  if (!faces.empty() && SideOf(faces[0].box) * scale >= kLeastMediumScanFace) return faces;

  ASSIGN_OR_RETURN(const std::vector<Face> more, ScanLarge(*large_scan_, bgr));
  if (more.empty()) return faces;
  candidates.insert(candidates.end(), more.begin(), more.end());
  return ConfirmForeground(bgr, std::move(candidates), counts);
}

absl::StatusOr<std::vector<Face>> FaceFinder::ConfirmForeground(const cv::Mat& bgr,
                                                                std::vector<Face> candidates,
                                                                const Filter& counts) const {
  std::ranges::sort(candidates, std::greater(),
                    [&](const Face& face) { return VisiblePart(face.box, bgr.size()).area(); });
  candidates.resize(std::min(candidates.size(), kMostCandidates));
  std::vector<Face> faces;
  // The nearest person, confirmed or not. If their face cannot be confirmed, no face is returned:
  // the door must not open for a member behind them.
  std::optional<Face> nearest;
  for (const Face& candidate : candidates) {
    if (nearest && IsBehind(candidate, *nearest, bgr.size())) break;
    if (IsAmong(candidate, faces)) continue;
    ASSIGN_OR_RETURN(const std::optional<Face> face, ConfirmFace(*close_up_, bgr, candidate));
    ASSIGN_OR_RETURN(const bool counted, counts(face.value_or(candidate), face.has_value()));
    if (!counted) continue;
    if (!nearest && (face || candidate.score >= kSomebodyScore)) nearest = candidate;
    if (face && !VisiblePart(face->box, bgr.size()).empty() && !IsAmong(*face, faces)) {
      faces.push_back(*face);
    }
  }
  const auto is_nearest = [&](const Face& face) {
    return nearest->box.contains(CentreOf(face.box));
  };
  if (nearest && std::ranges::none_of(faces, is_nearest)) faces.clear();
  return faces;
}

}  // namespace lintel
