#pragma once

#include <optional>
#include <vector>

#include "core/engine/door.h"

namespace lintel {

// Groups a camera's frames into approaches, and says when each is to be judged: once. Judging every
// frame would give a stranger thirty tries a second. For one thread at a time.
class ApproachTracker {
 public:
  // The arguments for Judge.
  struct Case {
    Sighting sighting;
    std::vector<Template> probes;
  };

  // Takes the next frame, and returns the approach's case if this frame completes it.
  std::optional<Case> Add(const Sighting& frame, Time time);

  // The caller says that the approach is over: its case, unless it was judged or showed no face.
  std::optional<Case> End(Time time);

  // Whether the present approach has had its decision.
  bool judged() const { return judged_; }

 private:
  std::optional<Case> AddUsable(const Sighting& frame);
  std::optional<Case> AddRefused(const Sighting& frame);
  // Ends the approach. Never with a match: the door would open for whoever came next.
  std::optional<Case> Abandon();
  Case Conclude(Sighting sighting, Refusal refusal);

  std::vector<Template> probes_;  // Of the approach's face; kept after the decision to know it by.
  std::vector<Template> newcomer_;     // Of another face, in the latest frames.
  std::optional<Sighting> last_face_;  // Until the approach is judged.
  bool last_was_usable_ = false;
  int faceless_frames_ = 0;
  int not_live_frames_ = 0;
  bool judged_ = false;
  Number gallery_ = 0;
  Time last_time_;
};

}  // namespace lintel
