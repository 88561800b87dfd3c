#include "client/door/config_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <ini.h>

#include <algorithm>

#include "client/text/printable.h"
#include "core/base/files.h"
#include "core/sheet/text.h"

namespace lintel::door {
namespace {

constexpr size_t kMaxDoors = 64;
constexpr size_t kMaxNameBytes = 48;  // inih cuts a section's name at 49.
constexpr size_t kMaxConfigBytes = 256 << 10;

// Takes the file's keys one by one.
struct ConfigBuilder {
  absl::Status Add(const std::string& section, const std::string& key, std::string value) {
    const auto setting = std::ranges::find(known, key, &SettingHelp::key);
    if (setting == known.end()) {
      // A line with no key is split inside its value, which may be a password. So the key is quoted
      // only if it looks like one.
      const bool quotable = std::ranges::all_of(
          key, [](char c) { return absl::ascii_isalpha(c) || absl::StrContains("-_ ", c); });
      return absl::InvalidArgumentError(
          fmt::format("The key{} is unknown. The keys are the flags of `lintel-door --help`.",
                      quotable ? " \"" + key + "\"" : ""));
    }
    if (!section.empty() && (key == "metrics-listen" || key == "name")) {
      return absl::InvalidArgumentError(fmt::format("{} cannot stand in a door's section.", key));
    }
    if (value.starts_with('"') || value.starts_with('\'')) {
      if (value.size() < 2 || value.back() != value.front()) {
        return absl::InvalidArgumentError(
            "A quote is not closed. A # or ; that follows a space begins a comment.");
      }
      value = value.substr(1, value.size() - 2);
    }
    if (!value.empty() && (setting->value == "FILE" || setting->value == "FOLDER" ||
                           (key == "camera" && !absl::StrContains(value, "://")))) {
      value = folder / value;
    }
    ASSIGN_OR_RETURN(Settings * settings, SettingsOf(section));
    if (settings->emplace(key, value).second) return absl::OkStatus();
    return absl::InvalidArgumentError(
        fmt::format("{} is given twice. Give each door a [section] with a name of its own.", key));
  }

  absl::StatusOr<Settings*> SettingsOf(const std::string& section) {
    if (section.empty()) return &file.shared;
    for (auto& [name, settings] : file.doors) {
      if (name == section) return &settings;
    }
    RETURN_IF_ERROR(CheckDoorName(section));
    if (file.doors.size() == kMaxDoors) {
      return absl::InvalidArgumentError(fmt::format("One agent runs at most {} doors.", kMaxDoors));
    }
    return &file.doors.emplace_back(section, Settings()).second;
  }

  const std::vector<SettingHelp>& known;
  std::filesystem::path folder;
  ConfigFile file;
  absl::Status error;
};

}  // namespace

absl::StatusOr<ConfigFile> ReadConfigFile(const std::filesystem::path& path,
                                          const std::vector<SettingHelp>& known) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadSmallFile(path));
  const absl::StatusOr<std::string> text = DecodeText(bytes, "utf-8");
  if (!text.ok() || text->size() > kMaxConfigBytes) {
    return absl::InvalidArgumentError(
        fmt::format("Save {} as UTF-8 text, of at most 256 KiB.", path.string()));
  }
  static char comment_marks[] = "#;";
  ini_inline_comment_prefixes = comment_marks;
  ini_allow_multiline = false;  // So that keys may be indented.
  ini_stop_on_first_error = true;
  ini_max_line = static_cast<int>(text->size()) + 3;

  const std::string lines = absl::StrReplaceAll(*text, {{"\r\n", "\n"}, {"\r", "\n"}});
  ConfigBuilder builder{known, path.parent_path()};
  const auto add = [](void* self, const char* section, const char* key, const char* value) {
    auto& into = *static_cast<ConfigBuilder*>(self);
    into.error = into.Add(Tidy(section), Fold(key), Tidy(value));
    return into.error.ok() ? 1 : 0;
  };
  const int bad_line = ini_parse_string(lines.c_str(), add, &builder);
  if (bad_line == 0) return builder.file;
  return absl::InvalidArgumentError(
      fmt::format("{}, line {}: {}", path.string(), bad_line,
                  builder.error.ok() ? "Write `key = value`, or a door's name in [brackets]."
                                     : std::string(builder.error.message())));
}

absl::Status CheckDoorName(const std::string& name) {
  if (!name.empty() && name.size() <= kMaxNameBytes && Printable(name) == name) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      fmt::format("A door's name must be 1 to {} bytes of printable text.", kMaxNameBytes));
}

}  // namespace lintel::door
