#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <vector>

#include "core/base/time.h"
#include "core/base/types.h"

namespace lintel {

// One face's try at a door.
struct Attempt {
  RecordNumber door = 0;  // The door's token.
  RecordNumber gallery = 0;
  Time time;
  // Two attempts are by the same face if their cosine is above `same_above`. Hand-made features
  // have no such cosine: `face` is then empty, and the nearest enrolled person stands for it.
  Template face;
  double same_above = 0;
  RecordNumber nearest = 0;
};

// Every try is another chance for a print or a lookalike. So a face that keeps failing at a door is
// refused there for a while, whatever it then shows. Other faces are not, so that nobody can keep
// a door shut with a photo. Held in this server's memory alone. Thread-safe.
class Pauses {
 public:
  static constexpr size_t kFailuresToPause = 5;
  // Failures add up while each follows the last within this time.
  static constexpr std::chrono::seconds kFailureMemory{60};
  static constexpr std::chrono::seconds kPauseLength{30};
  // When a door has this many, it forgets the face with the fewest failures.
  static constexpr size_t kMaxFacesPerDoor = 64;

  enum class Outcome { kRecognised, kFailed };

  // Notes the attempt, and says whether its face is paused: by this failure, or already. Attempts
  // during a pause do not lengthen it.
  bool Record(Attempt attempt, Outcome outcome);

  // Drops the faces that no longer count, so that no passer-by's template lingers.
  void Forget(Time now);

 private:
  // One face's recent failures, oldest first.
  using Failures = std::vector<Attempt>;

  std::mutex mutex_;
  std::map<RecordNumber, std::vector<Failures>> by_door_;
};

}  // namespace lintel
