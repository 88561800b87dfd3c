#pragma once

#include <optional>
#include <vector>

#include "core/door/door.h"

namespace lintel {

// One face, followed through a camera's frames from its arrival at the door until it has gone.
// Judging every frame would give a stranger thirty tries a second, so a track decides when to
// judge: once, and after a refusal at most twice more, if the image has improved.
//
// A try is a search on good frames. An answer is a try, or a refusal without a search. A picture is
// a print or a poster. Times are from Uptime(). For one thread at a time.
class Track {
 public:
  explicit Track(Duration now) : began_(now), last_seen_(now), still_since_(now) {}

  // Whether the frame's face is this one.
  bool Shows(const Probe& frame, Duration now) const;
  bool IsNear(const std::optional<Box>& box) const;
  // Takes a frame that shows this face, and returns a try if the frame completes one.
  std::optional<Approach> Add(const Probe& frame, Duration now);
  // Takes a frame that does not show this face.
  void Miss(bool somebody_else_is_there);
  // Takes the verdict on the last try.
  void Learn(Refusal verdict);

  // Returns a refusal if the face has waited too long, or stood still, without one good try.
  std::optional<Approach> CheckTime(Duration now);
  // Returns a try on the good frames so far, if the newest was one. Otherwise as Abandon.
  std::optional<Approach> CutShort(Duration now);
  // Returns a refusal unless the face has had an answer. Never a try: the door would open for
  // whoever came next.
  std::optional<Approach> Abandon();

  // A print, or a face that has not moved for seconds, such as a poster's.
  bool IsPicture() const { return !unanswered_ && (failed_liveness_ || motionless_); }
  // Takes a face near this picture's position, and returns whether it is still that picture.
  bool IsStillPicture(const Reading& face, const Recognizer& recognizer, Duration now);
  // Whether it has been motionless for so long that it is remembered while out of sight, as a
  // poster is.
  bool IsFixture() const { return fixture_; }

  bool HasBox() const { return box_.has_value(); }
  bool HasHadAnswer() const { return answers_ > 0; }
  bool HasGone(Duration now) const;
  // A track with no box stands for several faces, none of them in front. Once refused it does not
  // count, as they may all be posters.
  bool IsPersonAtDoor() const { return admitted_ || unanswered_ || (box_ && !IsPicture()); }
  bool WantsFrames() const;
  Duration last_seen() const { return last_seen_; }

 private:
  // The image quality at the last answer, which a retry must improve on.
  struct ImageQuality {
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
  Duration last_seen_;
  int frames_missed_ = 0;
  std::optional<Box> box_;
  Duration box_time_{};          // When box_ was last updated.
  bool crowded_ = false;         // The newest frame had several faces, and no box.
  std::vector<Template> faces_;  // Its latest templates, to recognise it in later frames.

  // Where, and since when, the face has not moved.
  std::optional<Box> still_at_;
  Duration still_since_;
  bool motionless_ = false;
  bool fixture_ = false;

  std::vector<GoodFrame> good_frames_;  // For the next try.
  bool last_was_good_ = false;
  int not_live_frames_ = 0;
  std::optional<Probe> unanswered_;  // The newest frame, until the face has had an answer.

  int answers_ = 0;
  size_t searches_ = 0;
  ImageQuality answered_quality_;
  bool may_retry_ = false;
  bool passed_liveness_ = false;
  // It was refused for failing liveness, and has had no try since.
  bool failed_liveness_ = false;
  bool spoof_suspected_ = false;  // It was once refused as kSpoofSuspected.
  bool admitted_ = false;
};

}  // namespace lintel
