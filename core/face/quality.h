#pragma once

#include <opencv2/core/mat.hpp>

#include "core/base/types.h"
#include "core/face/face.h"

namespace lintel {

// Cheap measures of a face, taken on its inner part, from the brows to the lower lip.
struct Quality {
  float side = 0;          // Of the face's box, in pixels.
  float highlight = 0;     // The grey level, 0 to 255, that a twentieth of the face exceeds.
  float shadow = 0;        // The grey level that three quarters of it exceed.
  float sharpness = 0;     // Fine detail over coarse detail, so independent of contrast.
  float turn = 0;          // The nose's distance from the face's midline, in frontal eye distances.
  float lower_detail = 0;  // Detail from the nose down over detail around the eyes.
};

Quality MeasureQuality(const cv::Mat& bgr, const Face& face);

// What is needed of a photo that a person will be known by. A poor one would turn its owner away
// and resemble other people's poor photos for as long as it is stored.
Refusal EnrolmentRefusal(const Quality& quality);

// Refuses only what would hardly ever match.
Refusal ProbeRefusal(const Quality& quality);

}  // namespace lintel
