#include "client/door/locks/relay_presets.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <initializer_list>

#include "client/door/locks/event_text.h"
#include "client/door/locks/settings.h"
#include "core/base/error.h"

namespace lintel::door {
namespace {

// The JSON value at `pointer`, or null.
nlohmann::json ReplyField(const std::string& body, const char* pointer) {
  const auto reply = nlohmann::json::parse(body, nullptr, /*allow_exceptions=*/false);
  const nlohmann::json::json_pointer path(pointer);
  return reply.contains(path) && reply.at(path).is_primitive() ? reply.at(path) : nullptr;
}

// Only a code is reported: a relay's own words might repeat a password or a card number.
std::string ReplyCode(const std::string& body, const char* pointer) {
  const nlohmann::json code = ReplyField(body, pointer);
  return code.is_null() ? "not this maker's reply" : "code " + JsonText(code).substr(0, 64);
}

absl::Status RefuseSettings(const Settings& settings, std::initializer_list<const char*> keys,
                            std::string_view why) {
  for (const char* key : keys) {
    if (!setting::Text(settings, key).empty()) return setting::Wrong(key, why);
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> PulseSeconds(const Settings& settings) {
  return setting::Integer(settings, "unlock-seconds", 3, 1, 60);
}

absl::Status UseShelly(const Settings& settings, RelayProtocol& relay) {
  ASSIGN_OR_RETURN(const int64_t id, setting::Integer(settings, "unlock-output", 0, 0, 255));
  ASSIGN_OR_RETURN(const int64_t seconds, PulseSeconds(settings));
  PeerUrl& url = relay.peer.url;
  if (url.username.empty() && !url.password.empty()) url.username = "admin";  // Its only user.
  relay.unlock.target = absl::StrCat("/rpc/Switch.Set?id=", id, "&on=true&toggle_after=", seconds);
  relay.check_target = absl::StrCat("/rpc/Switch.GetStatus?id=", id);
  relay.failure_in = [](const std::string& body) {
    const bool fine =
        ReplyField(body, "/was_on").is_boolean() || ReplyField(body, "/output").is_boolean();
    return fine ? "" : ReplyCode(body, "/code");
  };
  return absl::OkStatus();
}

absl::Status Use2N(const Settings& settings, RelayProtocol& relay) {
  RETURN_IF_ERROR(RefuseSettings(settings, {"unlock-seconds"},
                                 "is not for 2N. Set the switch-on duration in the device."));
  ASSIGN_OR_RETURN(const int64_t id, setting::Integer(settings, "unlock-output", 1, 1, 255));
  relay.unlock.target = absl::StrCat("/api/switch/ctrl?switch=", id, "&action=trigger");
  relay.check_target = absl::StrCat("/api/switch/caps?switch=", id);
  relay.failure_in = [](const std::string& body) -> std::string {
    if (ReplyField(body, "/success") != true) return ReplyCode(body, "/error/code");
    return ReplyField(body, "/result/switches/0/enabled") == false ? "the switch is disabled" : "";
  };
  relay.latches = [](const std::string& body) {
    return ReplyField(body, "/result/switches/0/mode") == "bistable";
  };
  return absl::OkStatus();
}

absl::Status UseAxis(const Settings& settings, RelayProtocol& relay) {
  ASSIGN_OR_RETURN(const int64_t port, setting::Integer(settings, "unlock-output", 1, 1, 255));
  ASSIGN_OR_RETURN(const int64_t seconds, PulseSeconds(settings));
  // "/" is active, a number waits for so many milliseconds, and "\" is inactive.
  relay.unlock.target = "/axis-cgi/io/port.cgi?action=" +
                        PercentEncoded(absl::StrCat(port, ":/", seconds * 1000, "\\"));
  relay.check_target = absl::StrCat("/axis-cgi/io/port.cgi?checkactive=", port);
  relay.failure_in = [](const std::string& body) -> std::string {
    return absl::StrContains(absl::AsciiStrToLower(body), "error") ? "an error" : "";
  };
  return absl::OkStatus();
}

absl::Status UseUniFi(const Settings& settings, RelayProtocol& relay) {
  RETURN_IF_ERROR(RefuseSettings(settings, {"unlock-seconds"},
                                 "is not for UniFi. Set the unlock duration in UniFi Access."));
  const std::string id = setting::Text(settings, "unlock-output");
  if (id.empty()) return setting::Wrong("unlock-output", "must be the door's id in UniFi Access.");
  if (relay.peer.bearer_token.empty() || !relay.peer.url.Tls()) {
    return setting::Wrong("unlock-preset", "unifi needs unlock-token-file and an https:// URL.");
  }
  if (relay.peer.url.port.empty()) relay.peer.url.port = "12445";
  relay.check_target = "/api/v1/developer/doors/" + PercentEncoded(id);
  relay.unlock = {.method = "PUT",
                  .target = relay.check_target + "/unlock",
                  .json_body = R"({"actor_id":"{person}","actor_name":"{name}"})"};
  relay.failure_in = [](const std::string& body) {
    return ReplyField(body, "/code") == "SUCCESS" ? "" : ReplyCode(body, "/code");
  };
  return absl::OkStatus();
}

absl::Status UsePreset(const std::string& preset, const Settings& settings, RelayProtocol& relay) {
  RETURN_IF_ERROR(RefuseSettings(settings, {"unlock-method", "unlock-body", "unlock-check-path"},
                                 "cannot be used with unlock-preset."));
  if (relay.peer.url.Target() != "/") {
    return setting::Wrong("unlock-url", "must have no path when there is an unlock-preset.");
  }
  // These makers all support digest authentication. A plaintext peer that asks for Basic is an
  // impostor after the password.
  relay.peer.allow_basic_auth = relay.peer.url.Tls();
  if (preset == "shelly") return UseShelly(settings, relay);
  if (preset == "2n") return Use2N(settings, relay);
  if (preset == "axis") return UseAxis(settings, relay);
  if (preset == "unifi") return UseUniFi(settings, relay);
  return setting::Wrong("unlock-preset", "must be shelly, 2n, axis or unifi.");
}

// Checks the placeholders by filling each with "x", which is valid JSON only inside a string.
absl::StatusOr<std::string> TryPattern(const char* key, const std::string& pattern) {
  const DoorEvent trial{.door = "x", .event_id = "x", .person_id = "x", .cards = {"x"}};
  auto filled = FillPlaceholders(pattern, Quoting::kJsonString, trial, "x");
  if (!filled.ok()) return setting::Wrong(key, std::string(filled.status().message()));
  return filled;
}

absl::Status UsePlainUrl(const Settings& settings, RelayProtocol& relay) {
  RETURN_IF_ERROR(
      RefuseSettings(settings, {"unlock-output", "unlock-seconds"}, "needs an unlock-preset."));
  HttpRequest& unlock = relay.unlock;
  unlock.target = relay.peer.url.Target();
  RETURN_IF_ERROR(TryPattern("unlock-url", unlock.target).status());

  unlock.json_body = setting::Text(settings, "unlock-body");
  ASSIGN_OR_RETURN(const std::string body, TryPattern("unlock-body", unlock.json_body));
  if (!body.empty() && !nlohmann::json::accept(body)) {
    return setting::Wrong("unlock-body", "must be JSON, with each placeholder inside a string.");
  }
  unlock.method = absl::AsciiStrToUpper(
      setting::Text(settings, "unlock-method", body.empty() ? "GET" : "POST"));
  if (unlock.method != "POST" && unlock.method != "PUT" &&
      (unlock.method != "GET" || !body.empty())) {
    return setting::Wrong("unlock-method", "must be POST or PUT, or GET when there is no body.");
  }

  const std::string& check = relay.check_target = setting::Text(settings, "unlock-check-path");
  if (check.empty()) return absl::OkStatus();
  if (!check.starts_with('/') || !std::ranges::all_of(check, absl::ascii_isgraph)) {
    return setting::Wrong("unlock-check-path", R"(must begin with "/", and have no spaces.)");
  }
  if (check == unlock.target) {
    return setting::Wrong("unlock-check-path", "would open the door. Give one that only reads.");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RelayProtocol> ReadRelayProtocol(const Settings& settings) {
  RelayProtocol relay;
  ASSIGN_OR_RETURN(relay.peer, ReadHttpPeer(settings, "unlock"));
  const std::string preset = absl::AsciiStrToLower(setting::Text(settings, "unlock-preset"));
  RETURN_IF_ERROR(preset.empty() ? UsePlainUrl(settings, relay)
                                 : UsePreset(preset, settings, relay));
  if (relay.peer.url.username.empty() && !relay.peer.url.password.empty()) {
    return setting::Wrong("unlock-username", "is needed with a password.");
  }
  return relay;
}

}  // namespace lintel::door
