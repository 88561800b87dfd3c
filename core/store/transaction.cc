#include "core/store/transaction.h"

#include <fmt/core.h>

#include <utility>

#include "core/base/bytes.h"
#include "core/store/audit_hours.h"
#include "core/store/backup.h"
#include "core/store/change_relay.h"

namespace lintel {
namespace {

constexpr std::array<char, sizeof(Key) + kSealOverhead> kZeros{};
constexpr std::string_view kErasedKey(kZeros.data(), kZeros.size());
constexpr int64_t kBatchRows = 10'000;
// Small, because audit events cannot be written during a prune.
constexpr int64_t kPrunedRows = 1000;
constexpr int64_t kMigrationBatch = 64;  // A record can have megabytes.

constexpr const char* kSelectRecords =
    "SELECT records.number, kind, parent, revision, sealed, wrapped"
    " FROM records CROSS JOIN keys WHERE keys.number = records.number";

std::string Context(std::initializer_list<int64_t> numbers) {
  ByteWriter context;
  for (const int64_t number : numbers) context.Int(number);
  return context.Take();
}

std::string RecordContext(const RecordId& id, int64_t revision) {
  return Context({id.number, static_cast<int64_t>(id.kind), id.parent, revision});
}

std::string Wrap(const Key& master, RecordNumber number, const Key& key) {
  return Seal(master, Context({number}), AsBytes(key));
}

absl::StatusOr<Key> Unwrap(const Key& master, RecordNumber number, std::string_view wrapped) {
  const std::optional<Key> key = ToKey(Unseal(master, Context({number}), wrapped).value_or(""));
  if (!key) return StoreDamaged(fmt::format("the key of record {} does not open", number));
  return *key;
}

}  // namespace

absl::Status Transaction::CreateStore(Database& database, KeyRing& keys) {
  ASSIGN_OR_RETURN(const Key master, keys.Newest());
  RETURN_IF_ERROR(CreateTables(database));
  RETURN_IF_ERROR(database.Run("INSERT INTO head VALUES ($1, 0, $2, 0, $3, NULL, 0, NULL, 0, 0)",
                               {kStoreFormat, kSiteNumber, KeyId(master)}));
  return database.Run(InsertInto(kKeysTable),
                      {kSiteNumber, Wrap(master, kSiteNumber, RandomKey())});
}

absl::Status Transaction::Migrate(Database& database, KeyRing& keys, int64_t format,
                                  const Converter& convert) {
  RETURN_IF_ERROR(MigrateTables(database, format));
  ASSIGN_OR_RETURN(const Head head, ReadHead(database));
  ASSIGN_OR_RETURN(const Key master, keys.Find(head.key_id, "The store"));
  Transaction store(database, keys, head, master);
  const std::string select_batch =
      fmt::format("{} AND records.number >= $1 AND records.number < $2 ORDER BY records.number",
                  kSelectRecords);
  for (RecordNumber first = kSiteNumber; first <= head.last_number; first += kMigrationBatch) {
    std::vector<std::pair<RecordNumber, std::string>> resealed;
    RETURN_IF_ERROR(database.Query(
        select_batch, {first, first + kMigrationBatch}, [&](Row row) -> absl::Status {
          ASSIGN_OR_RETURN(const Change old, store.Open(row));
          if (!old.body) return absl::OkStatus();
          ASSIGN_OR_RETURN(const Key key, Unwrap(master, old.id.number, AsBlob(row[5])));
          ASSIGN_OR_RETURN(const std::string body, convert(old, head));
          resealed.emplace_back(old.id.number,
                                Seal(key, RecordContext(old.id, old.revision), body));
          return absl::OkStatus();
        }));
    for (const auto& [number, sealed] : resealed) {
      RETURN_IF_ERROR(
          database.Run("UPDATE records SET sealed = $2 WHERE number = $1", {number, sealed}));
    }
  }
  return absl::OkStatus();
}

Transaction::Transaction(Database& database, KeyRing& keys, Head head, const Key& master)
    : database_(database),
      keys_(keys),
      head_(std::move(head)),
      first_revision_(head_.revision),
      master_(master) {}

absl::Status Transaction::Read(Database& database, KeyRing& keys, const Body& body) {
  return Run(database, keys, Database::Access::kRead, body);
}

absl::Status Transaction::Write(Database& database, KeyRing& keys, const Body& body) {
  return Run(database, keys, Database::Access::kWrite, [&](Transaction& transaction) {
    const int64_t counted = transaction.head_.last_event;
    RETURN_IF_ERROR(body(transaction));
    RETURN_IF_ERROR(CountEvents(database, counted, transaction.head_.last_event));
    return WriteHead(database, transaction.head_);
  });
}

absl::Status Transaction::Run(Database& database, KeyRing& keys, Database::Access access,
                              const Body& body) {
  return database.InTransaction(access, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(Head head, ReadHead(database));
    ASSIGN_OR_RETURN(const Key master, keys.Find(head.key_id, "The store"));
    Transaction transaction(database, keys, std::move(head), master);
    return body(transaction);
  });
}

absl::StatusOr<Change> Transaction::Open(Row row) const {
  Change change{.id = {AsInt(row[0]), static_cast<RecordKind>(AsInt(row[1])), AsInt(row[2])},
                .revision = AsInt(row[3])};
  if (row[4] == Value() && AsBlob(row[5]) == kErasedKey) return change;
  ASSIGN_OR_RETURN(const Key key, Unwrap(master_, change.id.number, AsBlob(row[5])));
  change.body = Unseal(key, RecordContext(change.id, AsInt(row[3])), AsBlob(row[4]));
  if (!change.body) return StoreDamaged(fmt::format("record {} does not open", change.id.number));
  return change;
}

absl::Status Transaction::ReadChanges(int64_t revision, const ChangeHandler& handler) {
  if (revision == head_.revision) return absl::OkStatus();
  int64_t rows = 0;
  ChangeRelay relay(handler);
  const RowHandler on_row = [&](Row row) -> absl::Status {
    ++rows;
    ASSIGN_OR_RETURN(Change change, Open(row));
    return relay.Pass(std::move(change));
  };
  if (revision > 0) {
    // The unary plus makes the query planner use the index on revision, not the primary key.
    RETURN_IF_ERROR(database_.Query(
        fmt::format("{} AND revision > $1 ORDER BY +records.number", kSelectRecords), {revision},
        on_row));
    return relay.Finish();
  }
  RETURN_IF_ERROR(KeyOf(kSiteNumber).status());
  RETURN_IF_ERROR(
      database_.Query(fmt::format("{} ORDER BY records.number", kSelectRecords), {}, on_row));
  if (rows + kSiteNumber != head_.last_number) return StoreDamaged("records are missing");
  return relay.Finish();
}

absl::StatusOr<std::string> Transaction::Get(RecordNumber number) {
  Change change;
  RETURN_IF_ERROR(database_.Query(fmt::format("{} AND records.number = $1", kSelectRecords),
                                  {number}, [&](Row row) -> absl::Status {
                                    ASSIGN_OR_RETURN(change, Open(row));
                                    return absl::OkStatus();
                                  }));
  if (!change.body) return StoreDamaged(fmt::format("record {} is missing", number));
  return *std::move(change.body);
}

absl::StatusOr<Key> Transaction::KeyOf(RecordNumber number) {
  std::string wrapped;
  RETURN_IF_ERROR(
      database_.Query("SELECT wrapped FROM keys WHERE number = $1", {number}, [&](Row row) {
        wrapped = AsBlob(row[0]);
        return absl::OkStatus();
      }));
  return Unwrap(master_, number, wrapped);
}

int64_t Transaction::NewRevision() { return head_.revision = first_revision_ + 1; }

absl::StatusOr<RecordNumber> Transaction::Add(RecordKind kind, RecordNumber parent,
                                              std::string body) {
  const RecordId id{++head_.last_number, kind, parent};
  const Key key = RandomKey();
  const int64_t revision = NewRevision();
  RETURN_IF_ERROR(
      database_.Run(InsertInto(kKeysTable), {id.number, Wrap(master_, id.number, key)}));
  RETURN_IF_ERROR(database_.Run(InsertInto(kRecordsTable),
                                {id.number, static_cast<int64_t>(kind), parent, revision,
                                 Seal(key, RecordContext(id, revision), body)}));
  changes_.push_back({id, std::move(body), revision});
  return id.number;
}

absl::Status Transaction::Replace(const RecordId& id, std::string body) {
  ASSIGN_OR_RETURN(const Key key, KeyOf(id.number));
  const int64_t revision = NewRevision();
  RETURN_IF_ERROR(
      database_.Run("UPDATE records SET revision = $2, sealed = $3 WHERE number = $1",
                    {id.number, revision, Seal(key, RecordContext(id, revision), body)}));
  changes_.push_back({id, std::move(body), revision});
  return absl::OkStatus();
}

absl::Status Transaction::ReplaceAndRekey(const RecordId& id, std::string body) {
  RETURN_IF_ERROR(database_.Run("UPDATE keys SET wrapped = $2 WHERE number = $1",
                                {id.number, Wrap(master_, id.number, RandomKey())}));
  destroyed_keys_ = true;
  return Replace(id, std::move(body));
}

absl::Status Transaction::Erase(const RecordId& id) {
  const char* which =
      id.kind == RecordKind::kGallery ? "number = $1 OR parent = $1" : "number = $1";
  RETURN_IF_ERROR(database_.Run(
      fmt::format(
          "UPDATE keys SET wrapped = $2 WHERE number IN (SELECT number FROM records WHERE {})",
          which),
      {id.number, kErasedKey}));
  RETURN_IF_ERROR(
      database_.Run(fmt::format("UPDATE records SET revision = $2, sealed = NULL WHERE {}", which),
                    {id.number, NewRevision()}));
  changes_.push_back({id, std::nullopt, head_.revision});
  destroyed_keys_ = true;
  return absl::OkStatus();
}

absl::Status Transaction::RotateKey() {
  ASSIGN_OR_RETURN(const Key next, keys_.After(master_));
  for (RecordNumber first = kSiteNumber; first <= head_.last_number; first += kBatchRows) {
    std::vector<std::pair<RecordNumber, std::string>> rewrapped;
    RETURN_IF_ERROR(database_.Query(
        "SELECT number, wrapped FROM keys WHERE number >= $1 AND number < $2 AND wrapped <> $3",
        {first, first + kBatchRows, kErasedKey}, [&](Row row) -> absl::Status {
          const RecordNumber number = AsInt(row[0]);
          ASSIGN_OR_RETURN(const Key key, Unwrap(master_, number, AsBlob(row[1])));
          rewrapped.emplace_back(number, Wrap(next, number, key));
          return absl::OkStatus();
        }));
    for (const auto& [number, wrapped] : rewrapped) {
      RETURN_IF_ERROR(
          database_.Run("UPDATE keys SET wrapped = $2 WHERE number = $1", {number, wrapped}));
    }
  }
  master_ = next;
  head_.key_id = KeyId(next);
  NewRevision();
  destroyed_keys_ = true;
  return absl::OkStatus();
}

void Transaction::ConfirmRestore() {
  head_.unconfirmed_backup_time.reset();
  head_.last_restored_number = 0;
  NewRevision();
}

absl::Status Transaction::MarkAsRolledBack(Time now) {
  NewRevision();
  return MarkAsRestored(head_.latest_time.value_or(now), now, database_, head_);
}

void Transaction::AdvanceTime(Time time) {
  head_.latest_time = std::max(time, head_.latest_time.value_or(time));
}

void Transaction::ConfirmClock(Time time) {
  head_.latest_time = time;
  head_.clock_revision = NewRevision();
}

absl::StatusOr<Key> Transaction::SecretHash(std::initializer_list<std::string_view> parts) {
  ASSIGN_OR_RETURN(const Key secret, KeyOf(kSiteNumber));
  return KeyedHash(secret, parts);
}

absl::StatusOr<std::optional<PastRequest>> Transaction::FindRequest(const Key& id) {
  std::optional<PastRequest> found;
  RETURN_IF_ERROR(database_.Query(
      "SELECT digest, receipt FROM requests WHERE id = $1", {AsBytes(id)}, [&](Row row) {
        found = {ToKey(AsBlob(row[0])).value_or(Key()), std::string(AsBlob(row[1]))};
        return absl::OkStatus();
      }));
  return found;
}

absl::Status Transaction::SaveRequest(const Key& id, const PastRequest& request, Time time) {
  return database_.Run("INSERT INTO requests VALUES ($1, $2, $3, $4)",
                       {AsBytes(id), AsBytes(request.digest), ToMicros(time), request.receipt});
}

absl::StatusOr<bool> Transaction::Prune(Time audit_before, Time requests_before) {
  int64_t removed = 0;
  const RowHandler count = [&](Row) {
    ++removed;
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(
      database_.Query("DELETE FROM audit WHERE sequence IN"
                      " (SELECT sequence FROM audit WHERE time < $1 ORDER BY time LIMIT $2)"
                      " RETURNING 1",
                      {ToMicros(audit_before), kPrunedRows}, count));
  RETURN_IF_ERROR(PruneCounts(database_));
  RETURN_IF_ERROR(
      database_.Query("DELETE FROM requests WHERE id IN"
                      " (SELECT id FROM requests WHERE time < $1 LIMIT $2) RETURNING 1",
                      {ToMicros(requests_before), kPrunedRows}, count));
  return removed >= kPrunedRows;
}

}  // namespace lintel
