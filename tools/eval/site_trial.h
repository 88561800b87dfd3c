#pragma once

#include <string>

#include "tools/eval/door.h"

namespace lintel::eval {

struct SiteFolders {
  std::string frames;  // <person>/<photo>, from the door's camera.
  std::string badges;  // <person>.jpg, or <person>/<photo>.
  std::string prints;  // Optional: frames of held-up prints, in folders or not.
};

// A site's own trial: enrols everybody who has a badge photo, and tries every frame and print.
// `list` holds any generic photos.
absl::Status RunSiteTrial(const SiteFolders& folders, PhotoList list, const DoorPlan& plan,
                          const EvalSettings& settings, Report& report);

}  // namespace lintel::eval
