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
  // Fails on wrong settings, and not for a peer that is away.
  static absl::StatusOr<std::unique_ptr<Agent>> Create(DoorConfig door,
                                                       prometheus::Registry& registry);

  // Returns when it is stopped, or its file has played.
  absl::Status Run(const std::stop_token& stop);

  const Monitor& monitor() const { return monitor_; }

 private:
  // What holds for one stream to the server.
  struct Stream {
    std::unique_ptr<ServerLink> link;
    Instant rules_due;
    std::optional<Thumbnail> last_sent;
    Instant picture_time;  // When the camera first showed the picture that was sent last.
    Instant last_message;
    Instant awake_until;
    bool wants_frames = false;
  };

  Agent(DoorConfig door, std::vector<std::unique_ptr<Lock>> locks, GuardFile guard_file,
        prometheus::Registry& registry);

  void KeepConnected();
  absl::Status RefreshRules();
  void LoseServer(const absl::Status& why);
  void ReportCamera(const Camera& camera);
  absl::Status Look(const Frame& frame, Camera& camera);
  absl::Status Exchange(const Frame& frame, const Thumbnail& thumbnail);
  void Act(const Reply& reply);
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
  bool stream_failed_ = false;
  bool occupied_ = false;
  // By somebody who was matched. Any other face may be a poster's, even if it passed liveness.
  bool member_at_door_ = false;

  Thumbnail latest_;
  Instant latest_since_;  // The capture of the first frame that looked exactly so.
  absl::Status picture_fault_;
  Instant next_camera_reconnect_;
};

}  // namespace lintel::door
