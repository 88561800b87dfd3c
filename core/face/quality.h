#pragma once

#include <opencv2/core/mat.hpp>

#include "core/face/face.h"

namespace lintel {

// Cheap measures of a face, taken on its inner part, from the brows to the lower lip. The measures
// of detail and shadow are ratios, so that they are the same for dark skin as for light.
struct Quality {
  float side = 0;      // Of the face's box, in pixels.
  float contrast = 0;  // Grey levels from the 2nd percentile to the 95th.
  // Where the median lies in that range: about 0.5, and near 0 if half the face is in deep shadow.
  float shade = 0;
  float haze = 0;     // The 2nd percentile over the 95th: under 0.5 in a clear picture.
  float noise = 0;    // The sensor's noise, over the contrast: about 0.01.
  float white = 0;    // The share of pixels that are burnt out to white.
  float clipped = 0;  // The share that are not white but have a clipped channel, as in warm glare.
  // How fine the detail is, in the most blurred direction: about 1 for a sharp face, and 0.4 for a
  // smear.
  float sharpness = 0;
  // High-frequency detail over low: about 0.25, and 0.05 for a face enlarged from very few pixels.
  float resolution = 0;
  // How much the edges gather on single rows and columns: about 0.1, and 0.4 after heavy JPEG
  // compression.
  float blockiness = 0;
  // Blockiness of the strong edges: under 0.6 in a photo, and over 1 if pixels were enlarged to
  // squares.
  float pixelation = 0;
  // Detail on the skin over that at the strongest edges: about 0.2, and near 0 for a drawing.
  float texture = 0;
  float turn = 0;  // The nose's distance from the face's midline, in frontal eye distances.
  // Edge strength at the eye with less of it: about 0.35, and under 0.1 if that eye is hidden.
  float eye_detail = 0;
  float lower_detail = 0;  // Vertical edges at the nose and mouth, over those at the eyes.
  // How dark a line runs under both eyes: under 0.3 for thin spectacles, and 0.8 for heavy frames.
  float rims = 0;
  float cropped = 0;  // The share of a square around the head that is beyond the image.
  float breadth = 0;  // The box's width over its height: about 0.77, and more in a stretched frame.
  bool cut_off = false;  // A landmark is at or past the image's edge.
};

Quality MeasureQuality(const cv::Mat& bgr, const Face& face);

}  // namespace lintel
