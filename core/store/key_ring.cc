#include "core/store/key_ring.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/base/files.h"

namespace lintel {

std::string KeyId(const Key& key) {
  return ToHex(AsBytes(KeyedHash(key, {"key id"})).substr(0, 8));
}

absl::StatusOr<Key> KeyRing::Find(std::string_view id, std::string_view user) {
  const std::scoped_lock lock(mutex_);
  if (std::error_code error; !known_.contains(id) && std::filesystem::exists(file_, error)) {
    RETURN_IF_ERROR(Load().status());
  }
  if (const auto found = known_.find(id); found != known_.end()) return found->second;
  return FailedPrecondition(
      "KEY_MISSING",
      fmt::format("{} needs the master key {}, but the key file {} {}. Name the right file with "
                  "--key-file; replicas all need the same. Nothing was changed.",
                  user, id, file_.string(), keys_.empty() ? "is missing" : "holds other keys"));
}

absl::Status KeyRing::CheckInFile(std::string_view id) {
  const std::scoped_lock lock(mutex_);
  const bool is_there = Load().ok() && std::ranges::count(keys_, id, KeyId) > 0;
  const std::scoped_lock check_lock(last_check_mutex_);
  if (is_there) return last_check_ = absl::OkStatus();
  return last_check_ = FailedPrecondition(
             "KEY_FILE_LOST",
             fmt::format(
                 "The master key {} can no longer be read from {}, so no backup is taken. Do not "
                 "stop the server, which still has the key in memory. Put the file back from "
                 "your copy. With no copy, write a new key into it with `openssl rand -hex 32` "
                 "and run `lintel rotate-key`.",
                 id, file_.string()));
}

absl::Status KeyRing::LastCheck() const {
  const std::scoped_lock lock(last_check_mutex_);
  return last_check_;
}

absl::StatusOr<Key> KeyRing::Newest() {
  const std::scoped_lock lock(mutex_);
  if (std::error_code error; !std::filesystem::exists(file_, error)) {
    return Append("# Lintel's master keys, oldest first. Keep a copy apart from the backups.\n");
  }
  RETURN_IF_ERROR(Load().status());
  return keys_.back();
}

absl::StatusOr<Key> KeyRing::After(const Key& current) {
  const std::scoped_lock lock(mutex_);
  ASSIGN_OR_RETURN(const std::string text, Load());
  if (keys_.back() != current) return keys_.back();
  if (replicated_) {
    return FailedPrecondition(
        "KEY_NOT_STAGED",
        "A key made here would lock the other replicas out. First append the "
        "same new line, from `openssl rand -hex 32`, to every replica's key file.");
  }
  return Append(text + "\n");
}

absl::StatusOr<std::string> KeyRing::Load() {
  ASSIGN_OR_RETURN(std::string text, ReadSmallFile(file_));
  const auto invalid = [&](std::string_view fault) {
    return FailedPrecondition(
        "KEY_FILE_INVALID",
        fmt::format("The key file {} {}. It must be plain text with 64 hexadecimal digits a line, "
                    "as from `openssl rand -hex 32`.",
                    file_.string(), fault));
  };
  std::vector<Key> keys;
  int line_number = 0;
  for (absl::string_view line : absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++line_number;
    line = absl::StripAsciiWhitespace(line.substr(0, line.find('#')));
    if (line.empty()) continue;
    const std::optional<Key> key = ToKey(FromHex(std::string(line)).value_or(""));
    if (!key) return invalid(fmt::format("has no key on line {}", line_number));
    keys.push_back(*key);
  }
  if (keys.empty()) return invalid("is empty");
  keys_ = std::move(keys);
  for (const Key& key : keys_) known_.emplace(KeyId(key), key);
  return text;
}

absl::StatusOr<Key> KeyRing::Append(std::string_view text) {
  const Key key = RandomKey();
  // Through a symbolic link, so that the key reaches the place where the operator keeps it.
  std::error_code error;
  const std::filesystem::path target = std::filesystem::weakly_canonical(file_, error);
  RETURN_IF_ERROR(
      WritePrivateFile(error ? file_ : target,
                       fmt::format("{}# Key {}\n{}\n", text, KeyId(key), ToHex(AsBytes(key)))));
  keys_.push_back(key);
  known_.emplace(KeyId(key), key);
  return key;
}

}  // namespace lintel
