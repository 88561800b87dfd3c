#pragma once

#include <absl/status/status.h>

#include <memory>
#include <optional>
#include <stop_token>

#include "client/door/config.h"
#include "client/door/guard_file.h"
#include "client/door/monitor.h"
#include "client/door/server_link.h"
#include "client/door/unlock_guard.h"
#include "client/door/unlocker.h"
#include "client/door/video/camera.h"

namespace lintel::door {

// Runs one door: takes the camera's newest frame, sends it to the server unless the scene is still,
// and unlocks on a match. One frame is under way at a time, so no queue can grow.
class Agent {
 public:
  // Fails for wrong settings, but not for a camera, server or lock that cannot be reached yet.
  static absl::StatusOr<std::unique_ptr<Agent>> Create(DoorConfig door,
                                                       prometheus::Registry& registry);

  // Returns once `stop` is requested, or when a video file has played. Call it on one thread; other
  // threads may use only monitor().
  absl::Status Run(const std::stop_token& stop);

  const Monitor& monitor() const { return monitor_; }

 private:
  // The state of one IdentifyStream call, which is discarded with it.
  struct Stream {
    std::unique_ptr<ServerLink> link;
    Instant rules_due;  // When to fetch the door's rules again.
    std::optional<Thumbnail> last_sent;
    Instant picture_time;       // When the camera first showed the picture that was sent last.
    Instant last_message;       // Capture time of the frame behind the last message.
    Instant send_until;         // Frames are sent until then, motion or not.
    bool wants_frames = false;  // The server asks for frames, motion or not.
  };

  Agent(DoorConfig door, std::vector<std::unique_ptr<Lock>> locks, GuardFile guard_file,
        prometheus::Registry& registry);

  void KeepConnected();
  absl::Status RefreshRules();
  void DropServerLink(const absl::Status& why);
  void ReportCamera(const Camera& camera);
  absl::Status HandleFrame(const Frame& frame, Camera& camera);
  absl::Status SendToServer(const Frame& frame, const Thumbnail& thumbnail);
  void ActOnDecision(const Reply& reply);
  void SaveGuard();
  void CloseStream();

  const DoorConfig door_;
  Monitor monitor_;
  Unlocker unlocker_;
  UnlockGuard guard_;
  GuardFile guard_file_;
  FrameConverter converter_;
  ViewRules rules_;
  std::optional<Stream> stream_;
  Instant reconnect_at_;
  bool stream_failed_ = false;  // The last message on a stream got an error.
  bool occupied_ = false;       // By the last reply, somebody is at the door.
  // The face at the door was matched. Only then does an unchanging picture mean a frozen camera:
  // any other face may be a poster's, even if it passed liveness.
  bool member_at_door_ = false;

  Thumbnail latest_thumbnail_;
  Instant identical_since_;  // When the first frame with exactly that thumbnail was captured.
  absl::Status picture_fault_;
  Instant next_camera_reconnect_;
};

}  // namespace lintel::door
