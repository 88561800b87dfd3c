#pragma once

#include <filesystem>
#include <memory>

#include "core/store/backup.h"
#include "core/store/database.h"
#include "core/store/key_ring.h"

namespace lintel {

// The files of one server: its store, and by default its master key and first token.
class DataFolder {
 public:
  explicit DataFolder(std::filesystem::path path) : path_(std::move(path)) {}
  ~DataFolder();
  DataFolder(const DataFolder&) = delete;
  DataFolder& operator=(const DataFolder&) = delete;

  // Makes the folder if need be, and keeps other servers out until this object or process ends.
  absl::Status Claim();

  absl::StatusOr<std::unique_ptr<Database>> OpenStore() const;
  // These need Claim.
  absl::Status CreateStoreIfAbsent(KeyRing& keys) const;
  absl::StatusOr<BackupInfo> Restore(const std::filesystem::path& backup, KeyRing& keys) const;

  std::filesystem::path store_file() const { return path_ / "lintel.db"; }
  std::filesystem::path key_file() const { return path_ / "master.key"; }
  std::filesystem::path admin_token_file() const { return path_ / "admin.token"; }
  std::filesystem::path tls_folder() const { return path_ / "tls"; }

 private:
  absl::StatusOr<bool> HasStore() const;

  const std::filesystem::path path_;
  int lock_ = -1;
};

}  // namespace lintel
