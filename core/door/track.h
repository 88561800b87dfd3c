#pragma once

#include <optional>
#include <vector>

#include "core/door/door.h"

namespace lintel {

// One face, followed through a camera's frames from its arrival at the door until it has gone.
// Judging every frame would give a stranger thirty tries a second, so it says when to judge: once,
// and after a refusal at most twice more, if the picture has improved. Times are uptimes.
class Track {
 public:
  explicit Track(Duration now) : began_(now), seen_(now), still_since_(now) {}

  // Whether the frame's face is this one.
  bool Shows(const Probe& frame, Duration now) const;
  bool IsNear(const std::optional<Box>& box) const;
  // Takes a frame that shows this face, and returns a try if the frame completes one.
  std::optional<Approach> Add(const Probe& frame, Duration now);
  // Takes a frame that does not.
  void Miss(bool somebody_else_is_there);
  // Takes the answer to the try that it last returned.
  void Learn(Refusal verdict);

  // Returns a refusal if the face has waited too long, or stood still, without one good try.
  std::optional<Approach> CheckTime(Duration now);
  // Returns a try on the good frames so far, if the newest was one. Otherwise as Abandon.
  std::optional<Approach> CutShort(Duration now);
  // Returns a refusal unless the face has had an answer. Never a try: the door would open for
  // whoever came next.
  std::optional<Approach> Abandon();

  // A print, or a face that has not moved for seconds, such as a poster's.
  bool IsPicture() const { return !unanswered_ && (printed_ || motionless_); }
  // Takes a face that is about where this picture is, and says whether it is the picture still.
  bool IsStillPicture(const Reading& face, const Recognizer& recognizer, Duration now);
  // A picture that has hung there so long that it is remembered while it is out of sight.
  bool IsFixture() const { return fixture_; }

  bool HasPlace() const { return box_.has_value(); }
  bool HasHadAnswer() const { return answers_ > 0; }
  bool HasGone(Duration now) const;
  // Several faces that have had their answer, and of which none comes forward, may all be posters.
  bool IsPersonAtDoor() const { return admitted_ || unanswered_ || (box_ && !IsPicture()); }
  bool WantsFrames() const;
  Duration seen() const { return seen_; }

 private:
  // How good the picture was at a refusal.
  struct PictureQuality {
    bool usable = false;
    bool flawed = false;
    int height = 0;
    double degradation = 0;
  };

  void Follow(const std::optional<Box>& box, Duration now);
  bool DeservesRetry(const Reading& face) const;
  std::optional<Approach> AddUsable(const Probe& frame, Duration now);
  bool IsCrossing() const;
  Approach Search();
  Approach Refuse(Probe frame, Refusal refusal);
  void NoteAnswer(const Reading& reading);

  struct GoodFrame {
    Probe probe;
    Duration time;
  };

  const Duration began_;
  Duration seen_;
  int frames_missed_ = 0;
  std::optional<Box> box_;
  Duration placed_{};            // When box_ was seen.
  bool crowded_ = false;         // The newest frame had several faces, and no box.
  std::vector<Template> faces_;  // The latest few, to know it by.

  std::optional<Box> still_at_;
  Duration still_since_;
  bool motionless_ = false;
  bool fixture_ = false;

  std::vector<GoodFrame> good_;  // For the next try.
  bool last_was_good_ = false;
  int not_live_frames_ = 0;
  std::optional<Probe> unanswered_;  // The newest frame, until the face has had an answer.

  int answers_ = 0;
  size_t searches_ = 0;
  PictureQuality answered_at_;
  bool may_retry_ = false;
  bool passed_liveness_ = false;
  bool printed_ = false;
  bool suspected_ = false;  // It was once refused as a print, in a sound picture.
  bool admitted_ = false;
};

}  // namespace lintel
