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

// 16 hexadecimal digits that name a master key and give nothing away.
std::string KeyId(const Key& key);

// The master keys in a key file: 64 hexadecimal digits a line, oldest first, with # comments. A
// store and a backup each name the one that they need. Thread-safe.
class KeyRing {
 public:
  // `replicated` means that other servers have copies of the file.
  explicit KeyRing(std::filesystem::path file, bool replicated = false)
      : file_(std::move(file)), replicated_(replicated) {}

  // Rereads the file for a key that it has not seen. `user` is who needs it, as in "The store".
  absl::StatusOr<Key> Find(std::string_view id, std::string_view user);

  // Fails if the file no longer holds a key that is in use, which a restart would then lose.
  absl::Status CheckInFile(std::string_view id);
  // What that last said, for callers that must not wait for a disk.
  absl::Status LastCheck() const;

  // For a new store: the file's last key. Makes the file if there is none.
  absl::StatusOr<Key> Newest();

  // The key to rotate to: the file's last if that is not `current`, otherwise a fresh one, which
  // is on disk before anything is wrapped with it. A replicated ring never makes one.
  absl::StatusOr<Key> After(const Key& current);

 private:
  // Returns the file's text.
  absl::StatusOr<std::string> Load();
  absl::StatusOr<Key> Append(std::string_view text);

  const std::filesystem::path file_;
  const bool replicated_;
  std::mutex mutex_;
  std::vector<Key> keys_;                          // As the file last had them.
  std::map<std::string, Key, std::less<>> known_;  // By id: all that it has ever had.
  mutable std::mutex last_check_mutex_;
  absl::Status last_check_;
};

}  // namespace lintel
