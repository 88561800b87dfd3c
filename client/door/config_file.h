#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "client/door/locks/settings.h"

namespace lintel::door {

struct ConfigFile {
  Settings shared;                                      // From above the first section.
  std::vector<std::pair<std::string, Settings>> doors;  // By their sections' names.
};

// Reads an INI file. A key that is unknown or repeated is an error. Relative paths in it start from
// the file's own folder.
absl::StatusOr<ConfigFile> ReadConfigFile(const std::filesystem::path& path,
                                          const std::vector<SettingHelp>& known);

absl::Status CheckDoorName(const std::string& name);

}  // namespace lintel::door
