#include "core/store/schema.h"

#include <fmt/core.h>

#include <array>
#include <span>

#include "core/store/audit_hours.h"

namespace lintel {
namespace {

constexpr std::array kFormat1Tables = {
    "CREATE TABLE head (format {int} NOT NULL, revision {int} NOT NULL,"
    " last_number {int} NOT NULL, last_event {int} NOT NULL, key_id {bytes} NOT NULL,"
    " unconfirmed_backup_time {int}, last_restored_number {int} NOT NULL)",

    // Rows are only appended or overwritten at the same size, so no page is ever rebalanced and
    // no stale copy of a key is left behind.
    "CREATE TABLE keys (number {int} PRIMARY KEY, wrapped {bytes} NOT NULL)",

    // Also the change log, compacted: a row carries the revision that last wrote it, and an
    // erased record stays as a row with nothing sealed.
    "CREATE TABLE records (number {int} PRIMARY KEY, kind {int} NOT NULL,"
    " parent {int} NOT NULL, revision {int} NOT NULL, sealed {bytes})",
    "CREATE INDEX records_by_revision ON records (revision)",

    "CREATE TABLE requests (id {bytes} PRIMARY KEY, digest {bytes} NOT NULL, time {int} NOT NULL,"
    " receipt {bytes} NOT NULL)",
    "CREATE INDEX requests_by_time ON requests (time)",

    "CREATE TABLE audit (sequence {int} PRIMARY KEY, id {int} NOT NULL, time {int} NOT NULL,"
    " action {int} NOT NULL, token {int} NOT NULL, gallery {int} NOT NULL,"
    " subject {int} NOT NULL, claimed {int} NOT NULL, revision {int} NOT NULL,"
    " decision {int} NOT NULL, refusal {int} NOT NULL, liveness {int} NOT NULL,"
    " score {real}, threshold {real})",
    "CREATE UNIQUE INDEX audit_by_id ON audit (id)",
    "CREATE INDEX audit_by_time ON audit (time)",
    "CREATE INDEX audit_by_token ON audit (token)",
    "CREATE INDEX audit_by_subject ON audit (subject)",
    "CREATE INDEX audit_by_claimed ON audit (claimed)",
};

constexpr std::array kFormat2Changes = {
    "ALTER TABLE audit ADD COLUMN subject_created {int}",
    "ALTER TABLE audit ADD COLUMN details {bytes}",
    "ALTER TABLE head ADD COLUMN latest_time {int}",
    "ALTER TABLE head ADD COLUMN clock_revision {int} NOT NULL DEFAULT 0",
    "ALTER TABLE head ADD COLUMN restore_time {int} NOT NULL DEFAULT 0",
    // The time of the last event rather than the greatest time, which may be from a wrong clock.
    "UPDATE head SET latest_time = (SELECT time FROM audit ORDER BY sequence DESC LIMIT 1)",

    // See audit_hours.h. It also replaces the index by token.
    "CREATE TABLE audit_hours (hour {int} NOT NULL, token {int} NOT NULL, gallery {int} NOT NULL,"
    " action {int} NOT NULL, decision {int} NOT NULL, refusal {int} NOT NULL,"
    " events {int} NOT NULL, first_sequence {int} NOT NULL, last_sequence {int} NOT NULL,"
    " PRIMARY KEY (hour, token, gallery, action, decision, refusal)) {in_key_order}",
    "DROP INDEX audit_by_token",
    "CREATE INDEX audit_misses ON audit"
    " (time, token, gallery, subject, claimed, refusal, score, threshold) WHERE {is_miss}",
};

absl::Status RunAll(Database& database, std::span<const char* const> statements) {
  const ColumnTypes types = database.column_types();
  for (const char* sql : statements) {
    RETURN_IF_ERROR(database.Run(
        fmt::format(fmt::runtime(sql), fmt::arg("int", types.integer), fmt::arg("real", types.real),
                    fmt::arg("bytes", types.bytes), fmt::arg("in_key_order", types.in_key_order),
                    fmt::arg("is_miss", kIsMiss))));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CreateTables(Database& database, int64_t format) {
  RETURN_IF_ERROR(RunAll(database, kFormat1Tables));
  return format < 2 ? absl::OkStatus() : RunAll(database, kFormat2Changes);
}

absl::Status MigrateTables(Database& database, int64_t format) {
  if (format < 2) {
    RETURN_IF_ERROR(RunAll(database, kFormat2Changes));
    RETURN_IF_ERROR(CountAllEvents(database));
  }
  return database.Run("UPDATE head SET format = $1", {kStoreFormat});
}

absl::StatusOr<int64_t> ReadFormat(Database& database) {
  int64_t format = 0;
  RETURN_IF_ERROR(database.Query("SELECT format FROM head", {}, [&](Row row) {
    format = AsInt(row[0]);
    return absl::OkStatus();
  }));
  if (format < 1) return StoreDamaged("it has no format version");
  if (format <= kStoreFormat) return format;
  return FailedPrecondition(
      "STORE_TOO_NEW",
      fmt::format("The store has format {}, and this release reads up to {}. Run the newer release "
                  "that wrote it, or restore an older backup into an empty folder. Nothing was "
                  "changed.",
                  format, kStoreFormat));
}

absl::StatusOr<Head> ReadHead(Database& database) {
  // The format is read by itself, because another format may have other columns.
  ASSIGN_OR_RETURN(const int64_t format, ReadFormat(database));
  if (format != kStoreFormat) {
    return FailedPrecondition("STORE_TOO_OLD",
                              fmt::format("The store has format {}. Stop its server and start this "
                                          "release on it, which migrates it.",
                                          format));
  }
  Head head;
  int rows = 0;
  RETURN_IF_ERROR(
      database.Query("SELECT revision, last_number, last_event, key_id, unconfirmed_backup_time,"
                     " last_restored_number, latest_time, clock_revision, restore_time FROM head",
                     {}, [&](Row row) {
                       ++rows;
                       head = {.revision = AsInt(row[0]),
                               .last_number = AsInt(row[1]),
                               .last_event = AsInt(row[2]),
                               .key_id = std::string(AsBlob(row[3])),
                               .unconfirmed_backup_time = TimeOrNothing(row[4]),
                               .last_restored_number = AsInt(row[5]),
                               .latest_time = TimeOrNothing(row[6]),
                               .clock_revision = AsInt(row[7]),
                               .restore_time = FromMicros(AsInt(row[8]))};
                       return absl::OkStatus();
                     }));
  if (rows != 1) return StoreDamaged("it has no single head row");
  return head;
}

absl::Status WriteHead(Database& database, const Head& head) {
  return database.Run(
      "UPDATE head SET revision = $1, last_number = $2, last_event = $3, key_id = $4,"
      " unconfirmed_backup_time = $5, last_restored_number = $6, latest_time = $7,"
      " clock_revision = $8, restore_time = $9",
      {head.revision, head.last_number, head.last_event, head.key_id,
       TimeOrNull(head.unconfirmed_backup_time), head.last_restored_number,
       TimeOrNull(head.latest_time), head.clock_revision, ToMicros(head.restore_time)});
}

std::string InsertInto(const Table& table) {
  std::string sql = fmt::format("INSERT INTO {} VALUES ($1", table.name);
  for (size_t column = 2; column <= table.columns; ++column) sql += fmt::format(", ${}", column);
  return sql + ")";
}

}  // namespace lintel
