#pragma once

#include <opencv2/core/mat.hpp>

namespace lintel {

// How much colour a picture has, apart from a tint that depends on brightness alone.
enum class ColourRange {
  kNone,  // Grey, sepia or tinted infrared.
  // The pixel format was misread, as interleaved YUV for planar or the reverse. That leaves fine
  // stripes, or colours that vary only from green to magenta.
  kScrambled,
  kFaint,  // Weak colour, from a washed-out camera or from misread colour planes.
  kFull,
};

ColourRange ColourRangeOf(const cv::Mat& bgr);

// The mean blue, green and red of a face, and of the scene around it.
struct FaceColours {
  cv::Scalar face;
  cv::Scalar scene;
};

FaceColours WithRedAndBlueSwapped(FaceColours colours);

// Skin of every tone is redder than it is blue, and not green. The three tests below use that hue
// alone, and not how light the skin is. Each looks at the face's hue twice: as it is, and with the
// scene's colour cast removed.

// False if neither hue is that of skin: the channels are mixed up, or the white balance is far out.
bool CouldBeSkin(const FaceColours& colours);

// True if both hues are redder than grey, however slightly.
bool IsWarm(const FaceColours& colours);

// True if both hues are so clearly skin that red and blue are unlikely to be swapped.
bool IsPlainlySkin(const FaceColours& colours);

// Normalises white balance and exposure, so that every frame has the same slightly cool daylight
// and a well-lit face. Without it, the liveness networks pass prints in warm light and in shadow.
class Daylight {
 public:
  // `highlight` is the level of the scene's brightest parts.
  Daylight(const FaceColours& colours, int highlight);

  cv::Mat Relit(const cv::Mat& bgr) const;

 private:
  cv::Mat3b curves_;  // A look-up table for each channel.
};

}  // namespace lintel
