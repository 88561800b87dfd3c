#pragma once

#include <limits>

#include "core/base/types.h"
#include "core/face/quality.h"

// The quality gates: which measures of quality.h refuse a face, and which raise its threshold.
// docs/research/pipeline.md has the evidence.
namespace lintel {

// Bounds on the fields of Quality with the same names.
struct QualityLimits {
  float least_side = 0;
  float least_contrast = 0;
  float least_shade = 0;
  float most_white = 1;
  float least_sharpness = 0;
  float least_resolution = 0;
  float most_pixelation = std::numeric_limits<float>::infinity();
  float least_texture = 0;
  float least_eye_detail = 0;
  float most_rims = 1;
  float most_turn = 0;
  bool whole = false;  // Refuses a face that is cut off.
};

// A poor enrolment would turn its owner away, and resemble other people's poor photos, for as long
// as it is stored.
inline constexpr QualityLimits kEnrolmentLimits{.least_side = 34,
                                                .least_contrast = 14,
                                                .least_shade = 0.08F,
                                                .most_white = 0.6F,
                                                .least_sharpness = 0.71F,
                                                .least_resolution = 0.09F,
                                                .most_pixelation = 0.8F,
                                                .least_texture = 0.12F,
                                                .least_eye_detail = 0.11F,
                                                .most_rims = 0.45F,
                                                .most_turn = 0.35F,
                                                .whole = true};

// Refuses only a probe that would hardly ever match.
inline constexpr QualityLimits kProbeLimits{
    .least_side = 24, .least_contrast = 4, .least_sharpness = 0.48F, .most_turn = 0.45F};

// The liveness networks need more: in the dark or in glare they pass prints, and they fail live
// faces that are small or blurred.
inline constexpr QualityLimits kLiveProbeLimits{.least_side = 40,
                                                .least_contrast = 14,
                                                .most_white = 0.75F,
                                                .least_sharpness = 0.58F,
                                                .most_turn = 0.45F};

// Why the face is outside `limits`, or kNone. Of several faults it gives the one to mend first,
// since a small or dark face also looks blurred.
Refusal FirstFault(const Quality& quality, const QualityLimits& limits);

// How far the picture's faults make different people look alike: 0 for a good picture, 1 for one
// severe fault, and more for several. The threshold that a probe must reach rises with it.
double Degradation(const Quality& quality);

// Whether the nose and mouth have so little detail that the face may be masked. A cheap test, to
// decide whether Embedding::MaskedCosine is worth running.
bool MayBeCovered(const Quality& quality);

}  // namespace lintel
