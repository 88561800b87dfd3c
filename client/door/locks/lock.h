#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "client/door/locks/settings.h"

namespace lintel::door {

// One decision at a door.
struct DoorEvent {
  std::string door;
  std::string event_id;
  std::string decision;  // As "MATCH".
  std::string reason;    // As "UNKNOWN_FACE".
  std::string person_id;
  std::string display_name;
  std::vector<std::string> cards;
  absl::Time time;
};

// Something that opens a door, or is told of its decisions. Thread-safe. It reconnects by itself,
// on a thread of its own. No status that it returns holds a password or a card number.
class Lock {
 public:
  virtual ~Lock() = default;

  // "http", "osdp", "mqtt" or "webhook": a metrics label.
  virtual std::string Kind() const = 0;

  // False for one that only reports decisions, such as a webhook.
  virtual bool Unlocks() const = 0;

  // Blocks at most until `deadline`. After a failure the unlock is neither kept nor sent again.
  virtual absl::Status Unlock(const DoorEvent& match,
                              std::chrono::steady_clock::time_point deadline) = 0;

  // Reports a decision, whether or not it unlocked. Never blocks.
  virtual void Notify(const DoorEvent& decision, bool unlocked) = 0;

  // The result of the last check or unlock. Never blocks.
  virtual absl::Status Health() const = 0;
};

// Each key, such as "unlock-url", is also the flag --unlock-url.
std::span<const SettingHelp> LockSettings();

// Opens the locks that `settings` name, which may be none. Keys that are not in LockSettings() are
// ignored. A wrong setting is an error. A device that cannot be reached is not, and shows in
// Health().
absl::StatusOr<std::vector<std::unique_ptr<Lock>>> OpenLocks(const std::string& door,
                                                             const Settings& settings);

}  // namespace lintel::door
