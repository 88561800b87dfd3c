#pragma once

#include <opencv2/core/mat.hpp>

namespace lintel {

// What colour a picture has, beyond any that follows from its brightness.
enum class ColourRange {
  kNone,  // Grey, sepia or tinted infrared.
  // Fine stripes, or only green to magenta and nothing that tells skin from its surround.
  // Interleaved YUV looks so when it is read as planar, and planar when it is read as interleaved.
  kScrambled,
  kFaint,  // A washed-out camera's, or what is left of the colours when their planes are misread.
  kFull,
};

ColourRange ColourRangeOf(const cv::Mat& bgr);

// The mean blue, green and red of a face, and of the scene around it.
struct FaceColours {
  cv::Scalar face;
  cv::Scalar scene;
};

FaceColours WithRedAndBlueSwapped(FaceColours colours);

// Skin of every tone is redder than it is blue, and not green. These look at that hue alone, and
// not at how light the skin is. Each takes the face as it is, and with the scene's cast removed.

// False if neither shows skin: the channels are mixed up, or the white balance is far out.
bool CouldBeSkin(const FaceColours& colours);

// True if both are warmer than grey, however slightly.
bool IsWarm(const FaceColours& colours);

// True if both show skin, so plainly that red and blue are hardly swapped.
bool IsPlainlySkin(const FaceColours& colours);

// The liveness networks lean on colour and brightness: they pass prints in warm light, and in
// shadow. This gives every frame the same slightly cool daylight, with its face well lit.
class Daylight {
 public:
  // `highlight` is the level of the scene's brightest parts.
  Daylight(const FaceColours& colours, int highlight);

  cv::Mat Relit(const cv::Mat& bgr) const;

 private:
  cv::Mat3b curves_;
};

}  // namespace lintel
