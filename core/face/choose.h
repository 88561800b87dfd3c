#pragma once

#include <optional>
#include <span>

#include "core/face/face.h"

namespace lintel {

// Whether `face` is so much smaller than `nearest` that it stands in the background.
bool IsBehind(const Face& face, const Face& nearest, cv::Size image);

// The person at the door: of the faces that are not in the background, the one that is clearly the
// most prominent, by size and by nearness to the image's centre. Nobody, if that is not clear, or
// if another face is larger.
std::optional<Face> ChooseFace(std::span<const Face> faces, cv::Size image);

}  // namespace lintel
