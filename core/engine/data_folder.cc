#include "core/engine/data_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

#include "core/base/files.h"
#include "core/store/sqlite_database.h"
#include "core/store/transaction.h"

namespace lintel {

DataFolder::~DataFolder() {
  if (lock_ >= 0) close(lock_);
}

absl::Status DataFolder::Claim() {
  RETURN_IF_ERROR(MakeFolder(path_));
  lock_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock_ < 0) return FileError("open", path_);
  if (flock(lock_, LOCK_EX | LOCK_NB) == 0) return absl::OkStatus();
  if (errno != EWOULDBLOCK) return FileError("lock", path_);
  return FailedPrecondition(
      "DATA_FOLDER_IN_USE",
      fmt::format("Another lintel-server is using the data folder {}. Stop it, "
                  "or give this one another --data-dir.",
                  path_.string()));
}

absl::StatusOr<bool> DataFolder::HasStore() const {
  // Only a plain "no such file" may lead to a new store taking its place.
  if (access(store_file().c_str(), F_OK) == 0) return true;
  if (errno == ENOENT) return false;
  return FileError("open", store_file());
}

absl::StatusOr<std::unique_ptr<Database>> DataFolder::OpenStore() const {
  if (access(store_file().c_str(), R_OK | W_OK) != 0) return FileError("open", store_file());
  return OpenSqlite(store_file());
}

absl::Status DataFolder::CreateStoreIfAbsent(KeyRing& keys) const {
  ASSIGN_OR_RETURN(const bool exists, HasStore());
  if (exists) return absl::OkStatus();
  return CreateSqlite(store_file(),
                      [&](Database& database) { return Transaction::CreateStore(database, keys); });
}

absl::StatusOr<BackupInfo> DataFolder::Restore(const std::filesystem::path& backup,
                                               KeyRing& keys) const {
  ASSIGN_OR_RETURN(const bool exists, HasStore());
  if (exists) {
    return FailedPrecondition(
        "STORE_EXISTS", fmt::format("{} already holds a store, and a restore never overwrites "
                                    "one. Give another --data-dir.",
                                    path_.string()));
  }
  std::ifstream bytes(backup, std::ios::binary);
  if (!bytes) return FileError("read", backup);
  BackupInfo info;
  RETURN_IF_ERROR(CreateSqlite(store_file(), [&](Database& database) -> absl::Status {
    ASSIGN_OR_RETURN(info, RestoreBackup(bytes, keys, SystemNow(), database));
    return absl::OkStatus();
  }));
  return info;
}

}  // namespace lintel
