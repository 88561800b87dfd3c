#pragma once

#include <string>
#include <vector>

#include "tools/eval/corpus.h"
#include "tools/eval/report.h"

namespace lintel::eval {

struct DoorPlan {
  // How many people to enrol. If empty: 1, 2, 5, 10, 20 ... up to half of them.
  std::vector<int> sizes;
  int photos = 1;
  Method method = Method::kLra;
  double rate = 0.001;
  bool liveness = false;
};

// Checks the plan, and reads the photos as its door would.
absl::StatusOr<Corpus> ReadDoorCorpus(PhotoList list, const DoorPlan& plan,
                                      const EvalSettings& settings);

// Enrols some of the people in the server's model, lets their other photos and everybody else's
// walk up, and reports who was admitted. A refused photo is a member not admitted.
absl::Status RunDoor(const std::string& name, PhotoList list, const DoorPlan& plan,
                     const EvalSettings& settings, Report& report);

}  // namespace lintel::eval
