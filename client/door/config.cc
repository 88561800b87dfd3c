#include "client/door/config.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <regex>

#include "client/door/config_file.h"
#include "client/door/locks/url.h"
#include "core/base/error.h"

namespace lintel::door {
namespace {

constexpr size_t kMaxValueBytes = 2048;

Settings FromEnvironment() {
  Settings settings;
  for (const auto& [key, variable] : {std::pair{"server", "LINTEL_SERVER_ADDRESS"},
                                      {"token-file", "LINTEL_TOKEN_FILE"},
                                      {"gallery", "LINTEL_GALLERY"},
                                      {"ca", "LINTEL_CA"},
                                      {"cert", "LINTEL_CERT"},
                                      {"key", "LINTEL_KEY"},
                                      {"plaintext", "LINTEL_PLAINTEXT"},
                                      {"state-dir", "STATE_DIRECTORY"},
                                      {"metrics-listen", "LINTEL_DOOR_METRICS_LISTEN"}}) {
    if (const char* value = secure_getenv(variable)) settings[key] = value;
  }
  return settings;
}

// Refuses a flag that is too long, or whose URL holds a password.
absl::Status CheckFlag(const std::string& key, const std::string& value) {
  static const std::regex password(R"(://([^/@]*:[^/]*@|.*(pass|pwd)\w*=))", std::regex::icase);
  if (value.size() > kMaxValueBytes) {
    return absl::InvalidArgumentError(fmt::format("--{} is over {} bytes.", key, kMaxValueBytes));
  }
  if (!std::regex_search(value, password)) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format(
      "--{} holds a password, which every user of this machine can read in a process's arguments. "
      "Give it in a password file (see --help), or put the URL in a --config file.",
      key));
}

absl::StatusOr<Source> CameraAtUrl(const std::string& url, const Settings& settings) {
  static const std::regex parts(
      R"((rtsps?|https?)://([^/?#]*@)?((?:\[[0-9a-f:.]+\]|[\w.-]+)(?::\d{1,5})?(?:[/?][^\s]*)?))",
      std::regex::icase);
  std::smatch match;
  if (url.size() > kMaxValueBytes || !std::regex_match(url, match, parts)) {
    return absl::InvalidArgumentError(
        "The camera's URL must be like rtsp://HOST:PORT/PATH or http://HOST:PORT/PATH, with no "
        "spaces. Give a password that has / ? or # in it by camera-password-file.");
  }
  const std::string scheme = absl::AsciiStrToLower(match.str(1));
  if (scheme == "rtsps") {
    return absl::InvalidArgumentError(
        "rtsps:// is not supported, because FFmpeg 5.1 cannot check its certificate. Use https:// "
        "MJPEG, or rtsp:// on a network of the cameras' own.");
  }
  std::string login = match.str(2);
  const std::string user = setting::Text(settings, "camera-username");
  const std::string password_file = setting::Text(settings, "camera-password-file");
  if (user.empty() != password_file.empty()) {
    return absl::InvalidArgumentError("Give camera-username together with camera-password-file.");
  }
  if (!user.empty() && !absl::StrContains(login, ':')) {
    ASSIGN_OR_RETURN(const std::string password, setting::Secret(settings, "camera-password-file"));
    login = PercentEncoded(user) + ":" + PercentEncoded(password) + "@";
  }
  return Source{.kind = scheme == "rtsp" ? Source::Kind::kRtsp : Source::Kind::kMjpeg,
                .location = scheme + "://" + login + match.str(3),
                .ca_file = setting::Text(settings, "camera-ca-file")};
}

absl::StatusOr<Source> CameraOf(const Settings& settings) {
  const std::string camera = setting::Text(settings, "camera");
  Source source{.location = camera};
  if (std::error_code error; absl::StrContains(camera, "://")) {
    ASSIGN_OR_RETURN(source, CameraAtUrl(camera, settings));
  } else if (camera.starts_with("/dev/video") || camera.starts_with("/dev/v4l/") ||
             std::filesystem::is_character_file(camera, error)) {
    source.kind = Source::Kind::kV4l2;
  } else if (!std::filesystem::is_regular_file(camera, error)) {
    return absl::InvalidArgumentError(
        "Give as the camera an rtsp:// or http:// URL, a device such as /dev/video0, or a video "
        "file that exists.");
  }
  if (const std::string degrees = setting::Text(settings, "camera-rotate"); !degrees.empty()) {
    for (int turns = 0; turns < 4; ++turns) {
      if (degrees == std::to_string(90 * turns)) source.quarter_turns = turns;
    }
    if (!source.quarter_turns) {
      return absl::InvalidArgumentError("camera-rotate must be 0, 90, 180 or 270.");
    }
  }
  return source;
}

absl::StatusOr<DoorConfig> DoorOf(const std::string& name, const Settings& settings) {
  DoorConfig door{.name = name,
                  .server = {.ca_file = setting::Text(settings, "ca"),
                             .cert_file = setting::Text(settings, "cert"),
                             .key_file = setting::Text(settings, "key")},
                  .token_file = setting::Text(settings, "token-file"),
                  .gallery = setting::Text(settings, "gallery"),
                  .state_dir = setting::Text(settings, "state-dir"),
                  .settings = settings};
  if (const std::string address = setting::Text(settings, "server"); !address.empty()) {
    door.server.address = address;
  }
  ASSIGN_OR_RETURN(door.server.plaintext, setting::YesOrNo(settings, "plaintext", false));
  if (door.token_file.empty()) {
    return absl::InvalidArgumentError(
        "Give a token-file. `lintel token create NAME --role door` makes the token.");
  }
  ASSIGN_OR_RETURN(door.camera, CameraOf(settings));
  return door;
}

// The name of a door with no [section]. It defaults to the token file's name, so that two agents on
// one MQTT broker get different topics.
std::string NameOf(const Settings& settings) {
  if (std::string name = setting::Text(settings, "name"); !name.empty()) return name;
  const std::filesystem::path file = setting::Text(settings, "token-file");
  // A value that names no file may be the token itself, which must not reach the log.
  std::error_code error;
  return exists(file, error) && CheckDoorName(file.stem()).ok() ? file.stem().string() : "door";
}

}  // namespace

std::vector<SettingHelp> AllSettings() {
  std::vector<SettingHelp> all = {
      {"server", "HOST:PORT", "Default: $LINTEL_SERVER_ADDRESS, else 127.0.0.1:50051"},
      {"token-file", "FILE", "A token of the role door. Default: $LINTEL_TOKEN_FILE"},
      {"gallery", "ID", "Default: $LINTEL_GALLERY, else default"},
      {"ca", "FILE", "Speak TLS and trust this CA. Default: $LINTEL_CA"},
      {"cert", "FILE", "A client certificate. Default: $LINTEL_CERT"},
      {"key", "FILE", "The client certificate's key. Default: $LINTEL_KEY"},
      {"plaintext", "", "No TLS, even to another machine. Default: $LINTEL_PLAINTEXT"},
      {"name", "NAME", "In logs, metrics and topics. Default: the token file's name"},
      {"metrics-listen", "HOST:PORT",
       "Serves /metrics, /livez and /readyz. Default: $LINTEL_DOOR_METRICS_LISTEN, else 127.0.0.1 "
       "and the first free port from 9465"},
      {"state-dir", "FOLDER",
       "Remembers an unlock through a restart. Default: $STATE_DIRECTORY, else one in /tmp"},
      {"camera", "SOURCE", "An rtsp:// URL, an http:// URL of MJPEG, /dev/video0, or a video file"},
      {"camera-username", "NAME", "The camera's user"},
      {"camera-password-file", "FILE", "That user's password"},
      {"camera-ca-file", "FILE", "Trust this CA for an https:// camera"},
      {"camera-rotate", "DEGREES", "Turn the picture clockwise. Default: as the video says"},
  };
  std::ranges::copy(LockSettings(), std::back_inserter(all));
  return all;
}

absl::StatusOr<Config> LoadConfig(const Settings& flags,
                                  const std::optional<std::filesystem::path>& file) {
  for (const auto& [key, value] : flags) RETURN_IF_ERROR(CheckFlag(key, value));
  ConfigFile from_file;
  if (file) {
    ASSIGN_OR_RETURN(from_file, ReadConfigFile(*file, AllSettings()));
  }
  Settings shared = flags;
  shared.merge(from_file.shared);
  shared.merge(FromEnvironment());
  if (from_file.doors.empty()) {
    from_file.doors.emplace_back(NameOf(shared), Settings());
    RETURN_IF_ERROR(CheckDoorName(from_file.doors[0].first));
  } else if (shared.contains("name")) {
    return absl::InvalidArgumentError("Leave out `name`: each [section] names its door.");
  }

  Config config{.metrics_listen = setting::Text(shared, "metrics-listen")};
  for (auto& [name, settings] : from_file.doors) {
    settings.insert(shared.begin(), shared.end());
    // An empty value unsets a shared key for this door.
    std::erase_if(settings, [](const auto& setting) { return setting.second.empty(); });
    absl::StatusOr<DoorConfig> door = DoorOf(name, settings);
    if (!door.ok()) {
      return absl::InvalidArgumentError(name + ": " + std::string(door.status().message()));
    }
    config.doors.push_back(*std::move(door));
  }
  return config;
}

}  // namespace lintel::door
