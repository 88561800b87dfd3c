#pragma once

#include <memory>

#include "core/face/finder.h"
#include "core/face/liveness.h"
#include "core/features/extractor.h"
#include "core/reader/reader.h"

namespace lintel {

// Takes the image as the crop: no detection and no quality gate.
std::shared_ptr<const Reader> MakeAlignedReader(std::shared_ptr<const Extractor> extractor);

// Decodes, finds and chooses a face, checks its quality and then its liveness, and extracts.
// If `liveness` is an error, that is the answer to every kLiveProbe.
std::shared_ptr<const Reader> MakePhotoReader(
    std::shared_ptr<const Extractor> extractor, std::shared_ptr<const FaceFinder> finder,
    absl::StatusOr<std::shared_ptr<const LivenessCheck>> liveness);

}  // namespace lintel
