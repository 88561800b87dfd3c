#pragma once

#include "core/door/door.h"
#include "lintel/v1/face_service.pb.h"
#include "server/api/call.h"

namespace lintel {

// ReadProbe and Judge, with their metrics.
absl::StatusOr<Probe> TimedReadProbe(Call& call, const DoorRequest& door, const ImageSource& image);
absl::StatusOr<v1::IdentifyResponse> TimedJudge(Call& call, const DoorRequest& door,
                                                const Probe& probe,
                                                std::span<const Template> templates);

}  // namespace lintel
