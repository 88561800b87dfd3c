#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "client/door/locks/lock.h"
#include "client/door/video/source.h"
#include "client/options.h"

namespace lintel::door {

struct DoorConfig {
  std::string name;
  client::Options server;  // Without the token, which is read for each connection.
  std::string token_file;
  std::string gallery;
  Source camera;
  std::string state_dir;  // Empty for the default.
  Settings settings;      // Every key, for the locks and the token.
};

struct Config {
  std::vector<DoorConfig> doors;
  std::string metrics_listen;
};

// Every key of the config file, the locks' too. Each is also a flag.
std::vector<SettingHelp> AllSettings();

// Makes one door of each [section] of the file, or a single door if there is none. In falling
// precedence, a setting comes from the door's section, the flags, the keys above the first section,
// or the environment. No error quotes a value that may hold a password.
absl::StatusOr<Config> LoadConfig(const Settings& flags,
                                  const std::optional<std::filesystem::path>& file);

}  // namespace lintel::door
