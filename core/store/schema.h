#pragma once

#include <optional>
#include <string>

#include "core/base/time.h"
#include "core/base/types.h"
#include "core/store/database.h"

namespace lintel {

// Covers the tables, the seals and the records inside them. A change that an older release would
// misread raises it, and comes with a migration from every released version.
inline constexpr int64_t kStoreFormat = 2;

// The first row of `keys` belongs to no record. It is the store's own secret, for keyed hashes.
inline constexpr RecordNumber kSiteNumber = 1;

// The one row that every write updates.
struct Head {
  int64_t revision = 0;
  RecordNumber last_number = kSiteNumber;
  int64_t last_event = 0;
  std::string key_id;
  // While a restore awaits confirmation: when its backup was taken, and its highest record number.
  std::optional<Time> unconfirmed_backup_time;
  RecordNumber last_restored_number = 0;
  // The latest time from a trusted clock, and the revision at which an admin last confirmed a
  // clock. See core/site/guarded_clock.h.
  std::optional<Time> latest_time;
  int64_t clock_revision = 0;
  // When the store was last restored, or found to be rolled back. It never decreases.
  Time restore_time;
};

// Creates the empty tables of `format`.
absl::Status CreateTables(Database& database, int64_t format = kStoreFormat);
// Brings the tables from `format` to kStoreFormat. The caller converts the records in them.
absl::Status MigrateTables(Database& database, int64_t format);

// Refuses a format that is newer than this release.
absl::StatusOr<int64_t> ReadFormat(Database& database);
// Refuses a store of another format.
absl::StatusOr<Head> ReadHead(Database& database);
absl::Status WriteHead(Database& database, const Head& head);

struct Table {
  const char* name;
  size_t columns;
};
inline constexpr Table kHeadTable = {"head", 10};
inline constexpr Table kKeysTable = {"keys", 2};
inline constexpr Table kRecordsTable = {"records", 5};
inline constexpr Table kAuditTable = {"audit", 16};
inline constexpr Table kFormat1HeadTable = {"head", 7};
inline constexpr Table kFormat1AuditTable = {"audit", 14};

// The audit events that the index audit_misses holds: the refusals kUnknownFace, kTooCloseToCall
// and kNotTheClaimedPerson that concern somebody. A query must repeat it word for word to use the
// index.
inline constexpr const char* kIsMiss = "refusal IN (12, 13, 18) AND (subject > 0 OR claimed > 0)";

// "INSERT INTO table VALUES ($1, ...)".
std::string InsertInto(const Table& table);

}  // namespace lintel
