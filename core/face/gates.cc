#include "core/face/gates.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace lintel {
namespace {

// A smaller face has little fine detail however sharp it is.
constexpr float kLeastDetailedSide = 64;
constexpr float kSmallFaceSharpness = 0.65F;
// With less contrast or shade than this, a blank eye is more likely in the dark than covered.
constexpr float kWellLitContrast = 25;
constexpr float kWellLitShade = 0.25F;
constexpr float kLeastBareLowerDetail = 0.4F;

// 0 up to `harmless`, and then rising evenly to 1 at `worst`.
double Ramp(double value, double harmless, double worst) {
  return std::clamp((value - harmless) / (worst - harmless), 0.0, 1.0);
}

}  // namespace

Refusal FirstFault(const Quality& quality, const QualityLimits& limits) {
  if (quality.side < limits.least_side) return Refusal::kFaceTooSmall;
  if (quality.white > limits.most_white) return Refusal::kTooBright;
  if (quality.contrast < limits.least_contrast || quality.shade < limits.least_shade) {
    return Refusal::kTooDark;
  }
  if (quality.cut_off && limits.whole) return Refusal::kCutOff;
  if (quality.turn > limits.most_turn) return Refusal::kTurned;
  const bool small = quality.side < kLeastDetailedSide;
  if (quality.sharpness < std::min(limits.least_sharpness, small ? kSmallFaceSharpness : 1) ||
      (!small && quality.resolution < limits.least_resolution)) {
    return Refusal::kBlurred;
  }
  const bool well_lit = quality.contrast >= kWellLitContrast && quality.shade >= kWellLitShade;
  if (quality.eye_detail < limits.least_eye_detail) {
    return well_lit ? Refusal::kCovered : Refusal::kTooDark;
  }
  if (quality.rims > limits.most_rims) return Refusal::kHeavyGlasses;
  if (quality.texture < limits.least_texture) return Refusal::kNotAPhoto;
  if (quality.pixelation > limits.most_pixelation) return Refusal::kFaceTooSmall;
  return Refusal::kNone;
}

double Degradation(const Quality& quality) {
  // A JPEG block is 8 pixels however large the face, so it hides more of a small one.
  const double blocks = quality.blockiness * std::min(1.0F, 100 / quality.side);
  const std::array faults = {Ramp(quality.side, 72, 32),      Ramp(quality.resolution, 0.15, 0.045),
                             Ramp(blocks, 0.2, 0.4),          Ramp(quality.white, 0.5, 0.7),
                             Ramp(quality.clipped, 0.3, 0.9), Ramp(quality.haze, 0.55, 0.85),
                             Ramp(quality.noise, 0.03, 0.12), Ramp(quality.cropped, 0.3, 0.9),
                             Ramp(quality.rims, 0.35, 1),     Ramp(quality.breadth, 0.83, 1.25)};
  return std::sqrt(std::inner_product(faults.begin(), faults.end(), faults.begin(), 0.0));
}

bool MayBeCovered(const Quality& quality) { return quality.lower_detail < kLeastBareLowerDetail; }

}  // namespace lintel
