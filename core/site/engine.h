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

// What a write answers. It is stored for retries, so it holds numbers alone.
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
  std::vector<int64_t> receipt;

  // Null if the server itself writes.
  const Token* Writer() const;

  // Call these after the change, so that the event has the new revision.
  absl::Status Audit(Action action);
  absl::Status Audit(Action action, const Token& subject, const FieldChanges& changes = {});
  absl::Status Audit(Action action, const Gallery& gallery, const FieldChanges& changes = {});
  absl::Status Audit(Action action, const Gallery& gallery, const GenericSubject& subject);
  absl::Status Audit(Action action, const Gallery& gallery, const Person& subject,
                     const EventDetails& details = {});
  // Their own key has gone, so the trace is sealed under the gallery's.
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
    // For a store that others write to: how long the engine may serve without hearing from it.
    std::optional<Duration> max_staleness;
  };

  // Reads the whole store, and writes to it only if it has gone back. `keys` and `models` must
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

  // For a write that destroys keys. On success they are also gone from every file.
  absl::StatusOr<Receipt> Erase(const Caller& caller, const Body& body);

  // Makes the machine's time the store's latest. The receipt holds that time.
  absl::StatusOr<Receipt> ConfirmClock(const Caller& caller);

  // Those of Options::files_to_back_up that exist.
  absl::StatusOr<BackupFiles> FilesToBackUp() const;

  // A connection of the caller's own, for reads that must not hold up writes.
  absl::StatusOr<std::unique_ptr<Database>> Connect() const { return store_.Connect(); }

  // Queues an event without touching the disk. A long outage drops the oldest.
  void Audit(const AuditEvent& event) { audit_queue_.Add(event); }
  absl::Status FlushAudit() { return audit_queue_.Flush(store_); }
  int64_t dropped_audit_events() const { return audit_queue_.dropped(); }

  // Applies what other processes, or a commit of unknown fate, wrote.
  absl::Status CatchUp();
  // For one thread's loop: waits a moment for news of a write, then catches up if there was one.
  // A store that has gone back is fenced, and only a new engine can serve it.
  absl::Status Follow();

  // The state has every write that was acknowledged, anywhere, longer ago than this.
  std::chrono::nanoseconds Staleness() const;
  // Fails if a deletion or a revocation may have been missed: past max_staleness, or because the
  // store is gone or has gone back.
  absl::Status CheckServing() const;

  // Chores for a timer.
  absl::Status FinishErasure();
  // Removes one batch of old audit events and request ids, and says whether more may remain.
  absl::StatusOr<bool> Prune();
  // Stores the time, as every write does, so that an idle spell is not taken for a stop.
  absl::Status StoreTime();

  // Before a stop: stores the time, and folds the store's log into its one file.
  absl::Status Settle();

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

  std::unique_ptr<Database> follower_;
  std::atomic<Duration> fresh_at_;  // An Uptime.

  mutable std::mutex state_mutex_;
  std::shared_ptr<const State> state_ = std::make_shared<State>();
  absl::Status last_follow_;  // Why the engine is stale, if it is.
};

}  // namespace lintel
