#pragma once

#include <optional>

#include "core/face/gates.h"
#include "core/image/decode.h"
#include "core/reader/doorway.h"
#include "core/reader/pipeline.h"

// Chooses which face of an image to read, and applies the quality gate to it.
namespace lintel {

struct Choice {
  std::optional<Face> face;
  Refusal refusal = Refusal::kNoFace;  // Without a face: kNoFace or kMultipleFaces.
  bool somebody_too_far = false;       // There is no face at the doorway, but one beyond its range.
};

// `doorway` may be null, and then every face counts.
absl::StatusOr<Choice> ChooseFaceToRead(const Image& image, Purpose purpose,
                                        const PhotoModels& models, const Extractor& extractor,
                                        Doorway* doorway);

// Fills in the reading's box, flaw and degradation, and returns the fault that refuses the face.
Refusal NoteQuality(const Image& image, const Face& face, const Quality& quality, Purpose purpose,
                    Reading& reading);

}  // namespace lintel
