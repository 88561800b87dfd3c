#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace lintel::door {

// One door's keys and their values, from its config section or its flags.
using Settings = std::map<std::string, std::string>;

// A key, as `lintel-door --help` lists it.
struct SettingHelp {
  std::string key;
  std::string value;  // What it takes, such as FILE. Empty for a flag that takes nothing.
  std::string help;
};

}  // namespace lintel::door

// Reads a door's settings. An empty value counts as absent. Errors name the key and never quote the
// value, which may be a password in the wrong place.
namespace lintel::door::setting {

// An error whose message is the key and then the rule, as in "osdp-baud must be 9600".
absl::Status Wrong(std::string_view key, std::string_view rule);

std::string Text(const Settings& settings, const std::string& key, std::string_view fallback = "");

absl::StatusOr<int64_t> Integer(const Settings& settings, const std::string& key, int64_t fallback,
                                int64_t least, int64_t most);

absl::StatusOr<bool> YesOrNo(const Settings& settings, const std::string& key, bool fallback);

// Reads a password, token or key from the one-line file that `key` names, without the byte-order
// mark and line ending that an editor adds. Empty if `key` is not set.
absl::StatusOr<std::string> Secret(const Settings& settings, const std::string& key);

}  // namespace lintel::door::setting
