#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/store/audit_table.h"
#include "core/store/database.h"
#include "core/store/key_ring.h"
#include "core/store/schema.h"

namespace lintel {

// Stored: never renumber.
enum class RecordKind { kGallery = 1, kPerson = 2, kGeneric = 3, kToken = 4, kErasure = 5 };

struct RecordId {
  RecordNumber number = 0;
  RecordKind kind = RecordKind::kGallery;
  RecordNumber parent = 0;  // The gallery of a person, generic subject or erasure.
};

// The whole new state of one record, so applying it twice does no harm.
struct Change {
  RecordId id;
  std::optional<std::string> body;  // Unset if the record was erased.
  int64_t revision = 0;             // Of the write that made this change.
};
using ChangeHandler = std::function<absl::Status(const Change&)>;

// What a write answered, kept so that its retry can answer the same.
struct PastRequest {
  Key digest;
  std::string receipt;
};

// A view of the store inside one database transaction. A record is sealed under a key of its own,
// which the master key wraps; the store does not know what a record holds. For one thread.
class Transaction {
 public:
  // Sets up an empty database under the ring's newest key, in the caller's transaction.
  static absl::Status CreateStore(Database& database, KeyRing& keys);

  // Brings a store of an older `format` to kStoreFormat, in the caller's transaction. `convert`
  // gives each live record its new body; keys, numbers and revisions stay.
  using Converter = std::function<absl::StatusOr<std::string>(const Change&, const Head&)>;
  static absl::Status Migrate(Database& database, KeyRing& keys, int64_t format,
                              const Converter& convert);

  // Run `body` in a transaction. Write commits if it succeeds; see Database::InTransaction.
  using Body = std::function<absl::Status(Transaction&)>;
  static absl::Status Read(Database& database, KeyRing& keys, const Body& body);
  static absl::Status Write(Database& database, KeyRing& keys, const Body& body);

  // The head with this transaction's changes so far. The first change raises the revision by one.
  const Head& head() const { return head_; }

  // The records written after `revision`, in order of number, so a gallery precedes its people.
  // `handler` may run on another thread, one call at a time, and must not use the transaction.
  absl::Status ReadChanges(int64_t revision, const ChangeHandler& handler);
  absl::StatusOr<std::string> Get(RecordNumber number);

  absl::StatusOr<RecordNumber> Add(RecordKind kind, RecordNumber parent, std::string body);
  absl::Status Replace(const RecordId& id, std::string body);
  // Also gives the record a new key, so that no stale copy of its earlier bodies can be read.
  absl::Status ReplaceAndRekey(const RecordId& id, std::string body);
  // Destroys the record's key and, for a gallery, the keys of all records in it. Copies of a
  // destroyed key stay in the database's log until Database::Purge.
  absl::Status Erase(const RecordId& id);
  absl::Status RotateKey();
  void ConfirmRestore();
  // Makes the store await confirmation, as a restored one does.
  absl::Status MarkAsRolledBack(Time now);

  // The store's latest time goes back only when an admin confirms an earlier one.
  void AdvanceTime(Time time);
  void ConfirmClock(Time time);

  // What Add, Replace and Erase have done so far.
  std::vector<Change> TakeChanges() { return std::move(changes_); }
  bool destroyed_keys() const { return destroyed_keys_; }

  absl::Status Audit(const AuditEvent& event) { return AppendAudit(database_, head_, event); }
  absl::StatusOr<std::vector<AuditEvent>> Events(const AuditQuery& query) {
    return ReadAudit(database_, query);
  }

  // A hash keyed with the store's own secret, for text that may hold a name, such as a request id.
  absl::StatusOr<Key> SecretHash(std::initializer_list<std::string_view> parts);
  absl::StatusOr<std::optional<PastRequest>> FindRequest(const Key& id);
  absl::Status SaveRequest(const Key& id, const PastRequest& request, Time time);

  // Removes a bounded batch of old rows, and says whether more may remain.
  absl::StatusOr<bool> Prune(Time audit_before, Time requests_before);

 private:
  Transaction(Database& database, KeyRing& keys, Head head, const Key& master);
  static absl::Status Run(Database& database, KeyRing& keys, Database::Access access,
                          const Body& body);

  absl::StatusOr<Key> KeyOf(RecordNumber number);
  absl::StatusOr<Change> Open(Row row) const;
  // Returns this transaction's revision, which is one above the last however often it is called.
  int64_t NewRevision();

  Database& database_;
  KeyRing& keys_;
  Head head_;
  const int64_t first_revision_;
  Key master_;
  std::vector<Change> changes_;
  bool destroyed_keys_ = false;
};

}  // namespace lintel
