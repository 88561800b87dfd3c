#pragma once

#include <opencv2/core/mat.hpp>

#include "core/base/types.h"
#include "core/face/face.h"

namespace lintel {

// Cheap measures of a face, taken on its inner part, from the brows to the lower lip.
struct Quality {
  float side = 0;       // Of the face's box, in pixels.
  float highlight = 0;  // The grey level, 0 to 255, that a twentieth of the face exceeds.
  float median = 0;     // The grey level that half of it exceeds.
  float white = 0;      // The share of it that is burnt out to white.
  // How fine its detail is, in the direction with least: about 1 for a sharp face, and 0.4 for a
  // smear. It does not depend on contrast.
  float sharpness = 0;
  float turn = 0;          // The nose's distance from the face's midline, in frontal eye distances.
  float eye_detail = 0;    // Edges at the blanker eye: about 0.35, and under 0.1 if it is hidden.
  float lower_detail = 0;  // Upright edges at the nose and mouth, over those at the eyes.
  bool cut_off = false;    // A landmark is at or past the image's edge.
};

Quality MeasureQuality(const cv::Mat& bgr, const Face& face);

// A face is refused below the least and above the most. docs/models.md has the evidence.
struct QualityLimits {
  float least_side = 0;
  float least_highlight = 0;
  float least_median = 0;
  float most_white = 1;
  float least_sharpness = 0;
  float least_eye_detail = 0;
  float most_turn = 0;
  bool whole = false;
};

// A poor enrolment would turn its owner away, and resemble other people's poor photos, for as long
// as it is stored.
inline constexpr QualityLimits kEnrolmentLimits{.least_side = 48,
                                                .least_highlight = 50,
                                                .least_median = 12,
                                                .most_white = 0.8F,
                                                .least_sharpness = 0.68F,
                                                .least_eye_detail = 0.11F,
                                                .most_turn = 0.35F,
                                                .whole = true};

// Only what would hardly ever match.
inline constexpr QualityLimits kProbeLimits{
    .least_side = 24, .least_highlight = 8, .least_sharpness = 0.45F, .most_turn = 0.45F};

// The liveness networks need more: in the dark or in glare they pass prints, and they fail live
// faces that are small or blurred.
inline constexpr QualityLimits kLiveProbeLimits{.least_side = 40,
                                                .least_highlight = 45,
                                                .most_white = 0.6F,
                                                .least_sharpness = 0.55F,
                                                .most_turn = 0.45F};

// The fault that a person should mend first: a small or dark face also looks blurred.
Refusal FirstFault(const Quality& quality, const QualityLimits& limits);

// Whether the nose and mouth show so little that it is worth an embedding to look for a mask.
bool MayBeCovered(const Quality& quality);

}  // namespace lintel
