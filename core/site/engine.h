#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/site/audit_queue.h"
#include "core/site/event_details.h"
#include "core/site/guarded_store.h"
#include "core/site/state.h"
#include "core/site/state_builder.h"
#include "core/store/backup.h"
#include "core/store/transaction.h"

namespace lintel {

// Who asks for a write.
struct Caller {
  RecordNumber token = 0;  // 0 for the server itself.
  // If given, a second write with the same id and content changes nothing and gets the first
  // one's receipt.
  std::string request_id;
  std::string request_content;
};

// The result of a write. It is stored unsealed, to answer retries, so it holds only numbers.
struct Receipt {
  int64_t revision = 0;
  std::vector<int64_t> values;

  int64_t Value(size_t index) const { return index < values.size() ? values[index] : 0; }
};

inline absl::StatusOr<int64_t> RevisionOf(const absl::StatusOr<Receipt>& receipt) {
  if (!receipt.ok()) return receipt.status();
  return receipt->revision;
}

// What the body of a write works with.
struct Edit {
  const State& state;  // As of the last committed write, whoever made it.
  Transaction& store;
  const ClockReading clock;
  const Time now;  // clock.now()
  const RecordNumber token;
  // The body sets this, and it becomes Receipt::values.
  std::vector<int64_t> receipt;

  // The caller's token. Null if the server itself writes.
  const Token* Writer() const;

  // Call these after the change, so that the event has the new revision.
  absl::Status Audit(Action action);
  absl::Status Audit(Action action, const Token& subject, const FieldChanges& changes = {});
  absl::Status Audit(Action action, const Gallery& gallery, const FieldChanges& changes = {});
  absl::Status Audit(Action action, const Gallery& gallery, const GenericSubject& subject);
  absl::Status Audit(Action action, const Gallery& gallery, const Person& subject,
                     const EventDetails& details = {});
  // The person's history key is erased with them, so this event is sealed under the gallery's.
  absl::Status AuditErasure(Action action, const Gallery& gallery, const Person& erased);
  absl::Status AuditViewing(const Gallery& gallery, RecordNumber door, int64_t refused_event);
};

// Keeps the served state equal to what the store has committed. Thread-safe: writes run one at a
// time, and reading the state never waits for one.
class Engine {
 public:
  struct Options {
    GuardedClock::Sources clock;
    std::filesystem::path last_seen_file;  // See LastSeen.
    std::vector<std::filesystem::path> files_to_back_up;
    Duration audit_retention = std::chrono::days(90);
    // For a store shared with replicas: how long the engine may serve without checking it for
    // writes.
    std::optional<Duration> max_staleness;
  };

  // Reads the whole store, and writes to it only to mark a rollback. `keys` and `models` must
  // outlive the engine.
  static absl::StatusOr<std::unique_ptr<Engine>> Open(std::unique_ptr<Database> database,
                                                      KeyRing& keys, const ModelLibrary& models,
                                                      Options options);

  std::shared_ptr<const State> state() const;
  ClockReading ReadClock() const { return clock_.Read(); }
  Time Now() const { return ReadClock().now(); }
  const ModelLibrary& models() const { return models_; }
  KeyRing& keys() const { return keys_; }

  // The one write path: lock the store, catch up, run `body`, commit, apply, publish. On success
  // the change is on disk and in state().
  using Body = std::function<absl::Status(Edit&)>;
  absl::StatusOr<Receipt> Write(const Caller& caller, const Body& body);

  // Write, for a body that destroys keys. On success they are also gone from the store's files.
  absl::StatusOr<Receipt> Erase(const Caller& caller, const Body& body);

  // Accepts the machine's clock as right, and stores its time. The receipt holds that time.
  absl::StatusOr<Receipt> ConfirmClock(const Caller& caller);

  // The contents of each of Options::files_to_back_up that exists.
  absl::StatusOr<BackupFiles> FilesToBackUp() const;

  // A connection of the caller's own, for reads that must not hold up writes.
  absl::StatusOr<std::unique_ptr<Database>> Connect() const { return store_.Connect(); }

  // Queues an event without touching the disk. A long outage drops the oldest.
  void Audit(const AuditEvent& event) { audit_queue_.Add(event); }
  absl::Status FlushAudit() { return audit_queue_.Flush(store_); }
  int64_t dropped_audit_events() const { return audit_queue_.dropped(); }

  // Applies the writes of other processes, and any of ours that committed but reported failure.
  absl::Status CatchUp();
  // Call it in a loop, from one thread. Waits briefly for a write by anybody, and catches up. If
  // the store was rolled back, marks it as an unconfirmed restore; only a new engine can then serve
  // it.
  absl::Status Follow();

  // The served state includes every write that any replica acknowledged longer ago than this.
  std::chrono::nanoseconds Staleness() const;
  // Fails if a deletion or a revocation may have been missed: past max_staleness, or because the
  // store is gone or has gone back.
  absl::Status CheckServing() const;

  // The next three are called periodically. This one clears destroyed keys from the store's log.
  absl::Status FinishErasure();
  // Removes one batch of old audit events and request ids, and says whether more may remain.
  absl::StatusOr<bool> Prune();
  // Stores the current time, as every write does, so that idle time is not mistaken for downtime.
  absl::Status StoreTime();

  // Before shutdown: stores the time, and checkpoints SQLite's log into the database file.
  absl::Status PrepareToStop();

 private:
  Engine(std::unique_ptr<Database> database, KeyRing& keys, const ModelLibrary& models,
         Options options);

  // These need write_mutex_. ApplyChanges says whether there is a new state to publish.
  absl::StatusOr<bool> ApplyChanges(Transaction& store);
  absl::Status ReadAndPublish();
  void Publish(const Head& head);

  absl::Status LookForWrites();
  absl::Status PurgeIfDue();

  KeyRing& keys_;
  const ModelLibrary& models_;
  const Options options_;
  mutable GuardedClock clock_;
  GuardedStore store_;
  AuditQueue audit_queue_;

  // Held until a write is published, which can take a model seconds. Audit events do not need it.
  std::mutex write_mutex_;
  StateBuilder builder_;
  Key secret_{};  // For StateBuilder::Freeze.
  // True at first: the last run may have stopped between an erasure and its purge.
  bool purge_due_ = true;

  // Follow's own connection.
  std::unique_ptr<Database> follower_;
  std::atomic<Duration> fresh_at_;  // The Uptime at which the state was last known to be current.

  mutable std::mutex state_mutex_;
  std::shared_ptr<const State> state_ = std::make_shared<State>();
  absl::Status last_follow_;  // Why the engine is stale, if it is.
};

}  // namespace lintel
