#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "core/store/backup.h"
#include "core/store/database.h"
#include "core/store/key_ring.h"

namespace lintel {

// One server's data folder, and the way to its store: an SQLite file there, or PostgreSQL.
class DataFolder {
 public:
  explicit DataFolder(std::filesystem::path path, std::string postgres_url = "")
      : path_(std::move(path)), postgres_url_(std::move(postgres_url)) {}
  ~DataFolder();
  DataFolder(const DataFolder&) = delete;
  DataFolder& operator=(const DataFolder&) = delete;

  // Makes the folder if need be, and keeps other servers out until this object or process ends.
  absl::Status Claim();

  absl::StatusOr<std::unique_ptr<Database>> OpenStore() const;
  // These need Claim.
  absl::Status CreateStoreIfAbsent(KeyRing& keys) const;
  // Brings the store to kStoreFormat, and returns the format that it had.
  absl::StatusOr<int64_t> Migrate(KeyRing& keys) const;
  absl::StatusOr<BackupInfo> Restore(const std::filesystem::path& backup, KeyRing& keys) const;

  std::filesystem::path store_file() const { return path_ / "lintel.db"; }
  std::filesystem::path key_file() const { return path_ / "master.key"; }
  std::filesystem::path admin_token_file() const { return path_ / "admin.token"; }
  std::filesystem::path tls_folder() const { return path_ / "tls"; }
  std::filesystem::path last_seen_file() const { return path_ / "last-seen"; }
  // The server's own CA. A backup holds it, so that terminals trust the restored server.
  std::vector<std::filesystem::path> authority_files() const {
    return {tls_folder() / "ca.key", tls_folder() / "ca.crt"};
  }

 private:
  // Runs `fill` unless there is a store already, and says whether it ran.
  absl::StatusOr<bool> CreateStore(const std::function<absl::Status(Database&)>& fill) const;

  absl::Status RestoreAuthority(const BackupFiles& files) const;

  const std::filesystem::path path_;
  const std::string postgres_url_;
  int lock_ = -1;
};

}  // namespace lintel
