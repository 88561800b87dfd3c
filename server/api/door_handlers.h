#pragma once

#include <functional>

#include "core/door/door.h"
#include "lintel/v1/face_service.pb.h"
#include "server/api/call.h"

// The core's ReadProbe and Judge, with their metrics and the holding of refused frames. Shared by
// Identify, Verify and IdentifyStream.
namespace lintel {

absl::StatusOr<Probe> TimedReadProbe(Call& call, const DoorRequest& door, const ImageSource& image,
                                     Doorway* doorway = nullptr);

absl::StatusOr<v1::IdentifyResponse> TimedJudge(Call& call, const DoorRequest& door,
                                                const Approach& approach);

// Whether judging this probe would first have to fit its gallery's model.
bool MustWaitForRefit(const State& state, const Probe& probe);

// Judges, and hands the answer to `answer`. That is at once, unless the gallery's model has to be
// fitted first: then it is later, in the refit lane, so that the workers stay free for other doors.
using AnswerHandler = std::function<absl::Status(v1::IdentifyResponse)>;
absl::Status JudgeThen(Call& call, DoorRequest door, Approach approach, AnswerHandler answer);

}  // namespace lintel
