#pragma once

#include "core/engine/door.h"
#include "lintel/v1/face_service.pb.h"
#include "server/call.h"

namespace lintel {

// Look and Judge, with their metrics.
absl::StatusOr<Sighting> TimedLook(Call& call, const Door& door, const ImageSource& image);
absl::StatusOr<v1::IdentifyResponse> TimedJudge(Call& call, const Door& door,
                                                const Sighting& sighting,
                                                std::span<const Template> probes);

}  // namespace lintel
