#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/store/crypto.h"

namespace lintel {

// 16 hexadecimal digits that identify a master key without revealing it.
std::string KeyId(const Key& key);

// The master keys in a key file: 64 hexadecimal digits a line, oldest first, with # comments. A
// store and a backup each name the one that they need. Thread-safe.
class KeyRing {
 public:
  // `replicated` means that other servers have copies of the file.
  explicit KeyRing(std::filesystem::path file, bool replicated = false)
      : file_(std::move(file)), replicated_(replicated) {}

  // Rereads the file if `id` is unknown. `user` is the subject of the error message, such as "The
  // store".
  absl::StatusOr<Key> Find(std::string_view id, std::string_view user);

  // Fails if the file no longer holds a key that is in use, which a restart would then lose.
  absl::Status CheckInFile(std::string_view id);
  // The last result of CheckInFile, for callers that must not wait for a disk.
  absl::Status LastCheck() const;

  // For a new store: the file's last key. Makes the file if there is none.
  absl::StatusOr<Key> Newest();

  // The key to rotate to: the file's last if that is not `current`, otherwise a fresh one, which
  // is on disk before anything is wrapped with it. A replicated ring never makes one.
  absl::StatusOr<Key> After(const Key& current);

 private:
  // These need mutex_. Load rereads the keys and returns the file's text. Append rewrites the file
  // as `text` followed by a fresh key.
  absl::StatusOr<std::string> Load();
  absl::StatusOr<Key> Append(std::string_view text);

  const std::filesystem::path file_;
  const bool replicated_;
  std::mutex mutex_;
  std::vector<Key> keys_;                          // From the last read of the file.
  std::map<std::string, Key, std::less<>> known_;  // By id. Keeps keys that have left the file.
  mutable std::mutex last_check_mutex_;
  absl::Status last_check_;
};

}  // namespace lintel
