#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <optional>
#include <string>

#include "client/door/config.h"
#include "client/door/unlock_guard.h"

namespace lintel::door {

// Carries an UnlockGuard through a restart of the agent, so that somebody who is still at the door
// gets no second unlock. The file exists while they are there, and its modification time says when
// they were last seen. It survives a crash of the agent, but not a power cut. For one thread at a
// time.
class GuardFile {
 public:
  // Makes the door's state folder, unless it exists. If the camera is a video file, nothing is
  // saved.
  static absl::StatusOr<GuardFile> Open(const DoorConfig& door);

  // A hash of the id, to use in the guard in its place, so that the file names nobody.
  std::string Pseudonym(const std::string& person_id) const;

  void Restore(UnlockGuard& guard);

  // Call it after each frame, and before an unlock is sent. It writes at most once a second, unless
  // the person has changed.
  absl::Status Save(const UnlockGuard& guard);

 private:
  std::filesystem::path path_;
  std::optional<std::string> saved_;
  Instant saved_at_;
};

}  // namespace lintel::door
