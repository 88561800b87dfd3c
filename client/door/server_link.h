#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>

#include "client/door/clock.h"
#include "client/door/config.h"
#include "client/door/rules.h"

namespace lintel::door {

// What the server made of a frame.
struct Reply {
  bool match = false;
  std::optional<DoorEvent> decision;  // Empty while the approach is undecided.
  bool occupied = false;
  bool wants_frames = false;
  std::optional<Area> face;  // In pixels.
  std::string advice;        // A flaw of the picture, as "BLURRED".
  std::string remedy;
};

// One door's connection and its stream. After an error, open another. Destroying it cancels the
// stream, which never gives a match. For one thread at a time.
class ServerLink {
 public:
  // Reads the token and the TLS files. The first call connects.
  static absl::StatusOr<std::unique_ptr<ServerLink>> Open(const DoorConfig& door, Span timeout);
  ~ServerLink();

  // The zone and smallest face of this token's door. The defaults if the server lists no door or
  // several, as it may for a token of another role.
  absl::StatusOr<ViewRules> FetchRules();

  absl::StatusOr<Reply> SendFrame(std::string jpeg);
  absl::StatusOr<Reply> SendUnchanged();
  // Ends the stream, which decides an approach that is under way.
  absl::StatusOr<Reply> Close();

  // Judges one picture outside the stream, wherever its face is and however small.
  absl::StatusOr<Reply> Identify(std::string jpeg);

 private:
  struct Impl;
  explicit ServerLink(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace lintel::door
