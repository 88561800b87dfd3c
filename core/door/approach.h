#pragma once

#include <optional>
#include <vector>

#include "core/door/door.h"

namespace lintel {

// One person's time at the door, as the arguments for Judge.
struct Approach {
  Probe probe;
  std::vector<Template> templates;
};

// Groups a camera's frames into approaches, and says when each is to be judged: once. Judging every
// frame would give a stranger thirty tries a second. For one thread at a time.
class ApproachTracker {
 public:
  // Takes the next frame, and returns the approach if this frame completes it.
  std::optional<Approach> Add(const Probe& frame, Time time);

  // The caller says that the approach is over. Returns it, unless it was judged or showed no face.
  std::optional<Approach> End(Time time);

  // Whether the present approach has had its decision.
  bool judged() const { return judged_; }

 private:
  std::optional<Approach> AddUsable(const Probe& frame);
  std::optional<Approach> AddRefused(const Probe& frame);
  // Ends the approach. Never with a match: the door would open for whoever came next.
  std::optional<Approach> Abandon();
  Approach Conclude(Probe probe, Refusal refusal);

  std::vector<Template>
      templates_;  // Of the approach's face; kept after the decision to know it by.
  std::vector<Template> newcomer_;  // Of another face, in the latest frames.
  std::optional<Probe> last_face_;  // Until the approach is judged.
  bool last_was_usable_ = false;
  int faceless_frames_ = 0;
  int not_live_frames_ = 0;
  bool judged_ = false;
  RecordNumber gallery_ = 0;
  std::string recipe_;
  Time last_time_;
};

}  // namespace lintel
