#pragma once

#include <memory>

#include "core/features/extractor.h"

namespace lintel {

// LBP, Gabor or pixel features, on the LRA paper's crop: 128 x 128, with the eyes at (29, 34) and
// (99, 34).
std::shared_ptr<const Extractor> MakeClassicExtractor(Features kind);

}  // namespace lintel
