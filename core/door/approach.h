#pragma once

#include <list>
#include <vector>

#include "core/door/track.h"
#include "core/reader/doorway.h"

namespace lintel {

// Follows the faces in one camera's frames, and says when each is to be judged. Every face that
// comes to the door gets at least one answer. Times are from Uptime(). For one thread at a time.
//
// The functions that return approaches return those to judge now, in order. Only the last can need
// a search, and its verdict must go to Learn before the next frame is read.
class ApproachTracker final : private Doorway {
 public:
  // Returns the Doorway to pass to ReadProbe for the next frame, whose result then goes to Add.
  Doorway& BeginFrame(const DoorRules& rules, Duration now);
  std::vector<Approach> Add(const Probe& frame);
  void Learn(Refusal verdict);

  // The caller reports that the scene has not changed since the last frame.
  std::vector<Approach> AddUnchanged(Duration now);
  // The caller says that the approach is over.
  std::vector<Approach> End(Duration now);
  // For a timer: ends every approach if the camera has been silent for two seconds.
  std::vector<Approach> CheckSilence(Duration now);
  // The stream has broken off.
  std::vector<Approach> Abandon();

  // Whether the newest frame's face has had an answer.
  bool Judged() const;
  // Whether a person, rather than a poster or print, is at the door.
  bool Occupied() const;
  // Whether a decision or a departure is pending, so that frames are needed even of a still scene.
  bool WantsFrames() const;

 private:
  Place PlaceOf(const Box& face, const Box& frame) const override;
  bool MayBePicture(const Box& face) const override;
  bool IsPicture(const Reading& face) override;

  Track& TrackOf(const Probe& frame);
  // These add to due_.
  void AddIfDue(std::optional<Approach> approach);
  void DropTracks(const std::function<bool(const Track&)>& is_over);
  void EndAllIfSilent(Duration now);

  DoorRules rules_;  // Only min_face_height and zone are set.
  std::shared_ptr<const Gallery> gallery_;
  Duration now_{};  // The time of the stream's newest message.
  std::list<Track> tracks_;
  Track* newest_ = nullptr;  // The track of the face in the newest frame, if any.
  std::vector<const Track*> pictures_in_frame_;
  std::vector<Approach> due_;
};

}  // namespace lintel
