#include "client/door/locks/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "core/base/files.h"
#include "core/sheet/text.h"

namespace lintel::door::setting {

absl::Status Wrong(std::string_view key, std::string_view rule) {
  return absl::InvalidArgumentError(std::string(key) + " " + std::string(rule));
}

std::string Text(const Settings& settings, const std::string& key, std::string_view fallback) {
  const auto found = settings.find(key);
  return found == settings.end() || found->second.empty() ? std::string(fallback) : found->second;
}

absl::StatusOr<int64_t> Integer(const Settings& settings, const std::string& key, int64_t fallback,
                                int64_t least, int64_t most) {
  const std::string text = Text(settings, key);
  if (text.empty()) return fallback;
  int64_t value = 0;
  if (absl::SimpleAtoi(text, &value) && value >= least && value <= most) return value;
  return Wrong(key, absl::StrCat("must be a whole number from ", least, " to ", most, "."));
}

absl::StatusOr<bool> YesOrNo(const Settings& settings, const std::string& key, bool fallback) {
  const std::string text = Text(settings, key);
  bool value = fallback;
  if (text.empty() || absl::SimpleAtob(text, &value)) return value;
  return Wrong(key, "must be yes or no.");
}

absl::StatusOr<std::string> Secret(const Settings& settings, const std::string& key) {
  const std::string path = Text(settings, key);
  if (path.empty()) return "";
  const absl::StatusOr<std::string> bytes = ReadSmallFile(path);
  if (!bytes.ok()) return Wrong(key, "must name a file that exists, and that this user can read.");
  std::string secret = DecodeText(*bytes, "utf-8").value_or("");
  secret.erase(secret.find_last_not_of("\r\n") + 1);
  if (secret.empty() || secret.size() > 4096 || std::ranges::any_of(secret, absl::ascii_iscntrl)) {
    return Wrong(key, "must name a file that holds one line of UTF-8 text, of 1 to 4096 bytes.");
  }
  return secret;
}

}  // namespace lintel::door::setting
