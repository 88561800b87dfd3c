#pragma once

#include <memory>

#include "core/face/finder.h"
#include "core/face/liveness.h"
#include "core/features/embedding.h"
#include "core/features/extractor.h"
#include "core/reader/reader.h"

namespace lintel {

// Takes the image as the crop: no detection and no quality gate.
std::shared_ptr<const Reader> MakeAlignedReader(std::shared_ptr<const Extractor> extractor);

struct PhotoModels {
  std::shared_ptr<const FaceFinder> finder;
  // If the models could not be loaded, every kLiveProbe fails with this error.
  absl::StatusOr<std::shared_ptr<const LivenessJudge>> liveness;
  // The embedder that checks for a mask. It may be the extractor itself, or null for no such check.
  std::shared_ptr<const Embedding> mask_embedder;
  bool calibrating = false;  // As in ReaderOptions.
};

// Decodes, finds and chooses a face, checks its quality and then its liveness, and extracts.
std::shared_ptr<const Reader> MakePhotoReader(std::shared_ptr<const Extractor> extractor,
                                              PhotoModels models);

}  // namespace lintel
