#pragma once

#include <functional>
#include <istream>
#include <map>
#include <string>
#include <string_view>

#include "core/base/time.h"
#include "core/store/database.h"
#include "core/store/key_ring.h"
#include "core/store/schema.h"

// A backup is the store's rows, in a form that belongs to no database:
//
//   "LINTELBK", the format, the time and the revision (64 bits each), the key's id (16 digits)
//   a libsodium secretstream header
//   frames, each a 32-bit length and a secretstream message; the last is tagged final
//
// The stream's key derives from the master key, and the opening fields are authenticated with
// every frame. A frame holds whole rows: the table's position, then a type and a value a column.
// From format 2, the position after the last table's holds a file: its name and its contents.
namespace lintel {

// Small files that a site needs besides its store, by name.
using BackupFiles = std::map<std::string, std::string>;

struct BackupInfo {
  int64_t format = kStoreFormat;  // A backup has the format of the store that it copies.
  Time time;
  int64_t revision = 0;
  std::string key_id;
  BackupFiles files;  // Set only by RestoreBackup.
};

// Streams one consistent state to `sink`, without blocking writers. Fails if the key file no longer
// holds the master key, since the backup could then never be restored.
absl::StatusOr<BackupInfo> WriteBackup(Database& database, KeyRing& keys, Time now,
                                       const BackupFiles& files,
                                       const std::function<absl::Status(std::string_view)>& sink);

// Fills an empty database, in the caller's transaction. The store then has the backup's format.
absl::StatusOr<BackupInfo> RestoreBackup(std::istream& backup, KeyRing& keys, Database& database);
// The last step of that transaction, after any migration: marks the store as awaiting confirmation.
absl::Status MarkAsRestored(const BackupInfo& backup, Time now, Database& database);
// The same for a store that holds the state of `state_time`. The caller then writes `head`.
absl::Status MarkAsRestored(Time state_time, Time now, Database& database, Head& head);

// Inserts the rows of one decrypted frame. Public so that the fuzzer can bypass the encryption.
absl::Status RestoreRows(std::string_view frame, BackupInfo& backup, Database& database);

}  // namespace lintel
