#pragma once

#include <functional>
#include <istream>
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
namespace lintel {

struct BackupInfo {
  int64_t format = kStoreFormat;  // A backup has the format of the store that it copies.
  Time time;
  int64_t revision = 0;
  std::string key_id;
};

// Copies one consistent state, while others go on writing.
absl::StatusOr<BackupInfo> WriteBackup(Database& database, KeyRing& keys, Time now,
                                       const std::function<absl::Status(std::string_view)>& sink);

// Fills an empty database, in the caller's transaction. The store then has the backup's format.
absl::StatusOr<BackupInfo> RestoreBackup(std::istream& backup, KeyRing& keys, Database& database);
// The last step of that transaction, after any migration: marks the store as awaiting confirmation.
absl::Status MarkAsRestored(const BackupInfo& backup, Time now, Database& database);

// Inserts the rows of one decrypted frame. Apart, so that the fuzzer can reach past the seal.
absl::Status RestoreRows(std::string_view frame, int64_t format, Database& database);

}  // namespace lintel
