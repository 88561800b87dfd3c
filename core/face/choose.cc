#include "core/face/choose.h"

#include <algorithm>
#include <cmath>

namespace lintel {
namespace {

// A face of two thirds the size is 1.5 times as far from the camera.
constexpr float kBackgroundSize = 2.0F / 3;
// If the runner-up has this share of the best face's prominence, neither is chosen.
constexpr float kRivalProminence = 0.75F;

// Size counts in full at the centre, for 78% halfway out and for 37% at the edge.
float Prominence(const Face& face, cv::Size image) {
  const cv::Point2f centre = CentreOf(face.box);
  const cv::Point2f offset(centre.x / image.width - 0.5F, centre.y / image.height - 0.5F);
  return SideOf(VisiblePart(face.box, image)) * std::exp(-4 * offset.dot(offset));
}

}  // namespace

bool IsBehind(const Face& face, const Face& nearest, cv::Size image) {
  return SideOf(VisiblePart(face.box, image)) <
         kBackgroundSize * SideOf(VisiblePart(nearest.box, image));
}

std::optional<Face> ChooseFace(std::span<const Face> faces, cv::Size image) {
  std::optional<Face> chosen;
  float best = 0;
  float second = 0;
  for (const Face& face : faces) {
    const auto hides = [&](const Face& other) { return IsBehind(face, other, image); };
    if (std::ranges::any_of(faces, hides)) continue;
    const float prominence = Prominence(face, image);
    second = std::max(second, std::min(best, prominence));
    if (prominence > best) {
      best = prominence;
      chosen = face;
    }
  }
  if (second >= kRivalProminence * best) return std::nullopt;
  // A larger face belongs to somebody nearer, who would be first through the door, however central
  // the chosen face is.
  const auto is_nearer = [&](const Face& other) {
    return VisiblePart(other.box, image).area() > VisiblePart(chosen->box, image).area();
  };
  return std::ranges::any_of(faces, is_nearer) ? std::nullopt : chosen;
}

}  // namespace lintel
