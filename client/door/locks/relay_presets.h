#pragma once

#include <string>

#include "client/door/locks/http_client.h"

namespace lintel::door {

// The requests that unlock and check one HTTP relay, and how to read its replies.
struct RelayProtocol {
  HttpPeer peer;
  HttpRequest unlock;        // Its target and body may hold placeholders.
  std::string check_target;  // A GET that changes nothing. Empty if none is known.
  // Finds a failure in the body of a 2xx reply, and returns the relay's code for it, or "".
  std::string (*failure_in)(const std::string& body) = nullptr;
  // Whether the reply to `check_target` shows a latching switch, which would leave the door open.
  bool (*latches)(const std::string& body) = [](const std::string&) { return false; };
};

// Reads the unlock-* settings: a plain URL, or a maker's preset.
absl::StatusOr<RelayProtocol> ReadRelayProtocol(const Settings& settings);

}  // namespace lintel::door
