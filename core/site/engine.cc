#include "core/site/engine.h"

#include <fmt/core.h>

#include <future>
#include <thread>

#include "core/base/bytes.h"
#include "core/base/files.h"
#include "core/site/validation.h"

namespace lintel {
namespace {

constexpr std::chrono::milliseconds kPollInterval(200);
// How long an erasure waits for a read that keeps the store's log from being cleared.
constexpr std::chrono::seconds kPurgeTimeout(3);
constexpr std::chrono::milliseconds kPurgePause(20);
constexpr Duration kRequestRetention = std::chrono::hours(24);

std::string EncodeReceipt(const Receipt& receipt) {
  ByteWriter out;
  out.Int(receipt.revision);
  for (const int64_t value : receipt.values) out.Int(value);
  return out.Take();
}

Receipt DecodeReceipt(std::string_view bytes) {
  ByteReader in(bytes);
  Receipt receipt{.revision = in.Int()};
  while (in.ok() && !in.AtEnd()) receipt.values.push_back(in.Int());
  return receipt;
}

// Runs the write, or returns the stored receipt if its request id has been used before.
absl::StatusOr<Receipt> RunOnce(const Caller& caller, Edit& edit, const Engine::Body& body) {
  const auto run = [&]() -> absl::StatusOr<Receipt> {
    RETURN_IF_ERROR(body(edit));
    return Receipt{edit.store.head().revision, std::move(edit.receipt)};
  };
  if (caller.request_id.empty()) return run();

  ASSIGN_OR_RETURN(const Key id,
                   edit.store.SecretHash({std::to_string(caller.token), caller.request_id}));
  ASSIGN_OR_RETURN(const Key digest,
                   edit.store.SecretHash({"content", caller.request_id, caller.request_content}));
  ASSIGN_OR_RETURN(const std::optional<PastRequest> past, edit.store.FindRequest(id));
  if (past && past->digest != digest) {
    return InvalidArgument("REQUEST_ID_REUSED",
                           "This request_id was used for a different request. Give each write its "
                           "own, and repeat one only to retry.");
  }
  if (past) return DecodeReceipt(past->receipt);
  ASSIGN_OR_RETURN(Receipt receipt, run());
  RETURN_IF_ERROR(edit.store.SaveRequest(id, {digest, EncodeReceipt(receipt)}, edit.now));
  return receipt;
}

AuditEvent EventOf(const Edit& edit, Action action, RecordNumber gallery, RecordNumber subject,
                   std::optional<Time> subject_created) {
  return {.id = NewEventId(),
          .time = edit.now,
          .action = action,
          .token = edit.token,
          .gallery = gallery,
          .subject = subject,
          .revision = edit.store.head().revision,
          .subject_created = subject_created};
}

}  // namespace

const Token* Edit::Writer() const { return token == 0 ? nullptr : state.tokens.Find(token)->get(); }

absl::Status Edit::Audit(Action action) { return store.Audit(EventOf(*this, action, 0, 0, {})); }

absl::Status Edit::Audit(Action action, const Token& subject, const FieldChanges& changes) {
  AuditEvent event = EventOf(*this, action, 0, subject.number, subject.create_time);
  SealDetails({.changes = changes}, state.history_key, event);
  return store.Audit(event);
}

absl::Status Edit::Audit(Action action, const Gallery& gallery, const FieldChanges& changes) {
  AuditEvent event = EventOf(*this, action, gallery.number, 0, gallery.record.create_time);
  SealDetails({.changes = changes}, gallery.record.history_key, event);
  return store.Audit(event);
}

absl::Status Edit::Audit(Action action, const Gallery& gallery, const GenericSubject& subject) {
  return store.Audit(EventOf(*this, action, gallery.number, subject.number, subject.create_time));
}

absl::Status Edit::Audit(Action action, const Gallery& gallery, const Person& subject,
                         const EventDetails& details) {
  AuditEvent event = EventOf(*this, action, gallery.number, subject.number, subject.create_time);
  SealDetails(details, subject.history_key, event);
  return store.Audit(event);
}

absl::Status Edit::AuditErasure(Action action, const Gallery& gallery, const Person& erased) {
  AuditEvent event = EventOf(*this, action, gallery.number, erased.number, erased.create_time);
  const Key trace = state.TraceOf(gallery, erased.id);
  SealDetails({.erasure_trace = std::string(AsBytes(trace))}, gallery.record.history_key, event);
  return store.Audit(event);
}

absl::Status Edit::AuditViewing(const Gallery& gallery, RecordNumber door, int64_t refused_event) {
  AuditEvent event = EventOf(*this, Action::kViewRefusedFrame, gallery.number, door, {});
  SealDetails({.refused_event = refused_event}, gallery.record.history_key, event);
  return store.Audit(event);
}

Engine::Engine(std::unique_ptr<Database> database, KeyRing& keys, const ModelLibrary& models,
               Options options)
    : keys_(keys),
      models_(models),
      options_(std::move(options)),
      clock_(options_.clock),
      store_(std::move(database), keys, clock_, options_.last_seen_file),
      builder_(models) {}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Open(std::unique_ptr<Database> database,
                                                     KeyRing& keys, const ModelLibrary& models,
                                                     Options options) {
  // The format first: a newer store is not a damaged one.
  RETURN_IF_ERROR(ReadHead(*database).status());
  ASSIGN_OR_RETURN(const std::unique_ptr<Database> checker, database->Connect());
  std::future<absl::Status> checked = std::async(&Database::Check, checker.get());
  std::unique_ptr<Engine> engine(new Engine(std::move(database), keys, models, std::move(options)));
  absl::Status loaded = engine->store_.CheckAtStartUp();
  if (loaded.ok()) loaded = engine->CatchUp();
  RETURN_IF_ERROR(checked.get());
  RETURN_IF_ERROR(loaded);
  ASSIGN_OR_RETURN(engine->follower_, engine->Connect());
  // Again, for what was written during a long load.
  RETURN_IF_ERROR(engine->CatchUp());
  return engine;
}

std::shared_ptr<const State> Engine::state() const {
  const std::scoped_lock lock(state_mutex_);
  return state_;
}

void Engine::Publish(const Head& head) {
  // Declared before the lock, so that the old state is freed outside it.
  std::shared_ptr<const State> next = builder_.Freeze(head, secret_);
  const std::scoped_lock lock(state_mutex_);
  state_.swap(next);
}

absl::StatusOr<bool> Engine::ApplyChanges(Transaction& store) {
  const Head served = state()->head;
  // The empty initial state and a new store are both at revision 0, but only the store has a key
  // id.
  if (served.revision == store.head().revision && !served.key_id.empty()) return false;
  ASSIGN_OR_RETURN(secret_, store.SecretHash({"state"}));
  RETURN_IF_ERROR(store.ReadChanges(served.revision,
                                    [&](const Change& change) { return builder_.Apply(change); }));
  return true;
}

absl::Status Engine::ReadAndPublish() {
  std::optional<Head> head;
  absl::Status status = store_.Read([&](Transaction& store) -> absl::Status {
    ASSIGN_OR_RETURN(const bool changed, ApplyChanges(store));
    if (changed) head = store.head();
    return absl::OkStatus();
  });
  if (head) Publish(*head);
  return status;
}

absl::Status Engine::CatchUp() {
  const std::scoped_lock lock(write_mutex_);
  const Duration asked = Uptime();
  RETURN_IF_ERROR(ReadAndPublish());
  fresh_at_ = asked;
  return absl::OkStatus();
}

absl::Status Engine::Follow() {
  absl::Status status = LookForWrites();
  if (store_.HasGoneBack()) RETURN_IF_ERROR(store_.FenceIfRolledBack());
  const std::scoped_lock lock(state_mutex_);
  return last_follow_ = status;
}

absl::Status Engine::LookForWrites() {
  follower_->AwaitCommit(kPollInterval);
  // On a connection of its own, so that a write which waits for the lock does not make us stale.
  const Duration asked = Uptime();
  bool current = false;
  RETURN_IF_ERROR(store_.ReadOn(*follower_, [&](Transaction& store) {
    current = store.head().revision == state()->head.revision;
    return absl::OkStatus();
  }));
  if (!current) return CatchUp();
  fresh_at_ = asked;
  return absl::OkStatus();
}

std::chrono::nanoseconds Engine::Staleness() const { return Uptime() - fresh_at_.load(); }

absl::Status Engine::CheckServing() const {
  RETURN_IF_ERROR(store_.CheckIntact());
  if (!options_.max_staleness || Staleness() <= *options_.max_staleness) return absl::OkStatus();
  const std::scoped_lock lock(state_mutex_);
  // Only the reason, because callers without a token see this error. The log has the full message.
  const std::string cause = last_follow_.ok() ? "" : fmt::format(" ({})", ReasonOf(last_follow_));
  return Unavailable(
      "REPLICA_STALE",
      fmt::format("This server has not been current with its database for longer than "
                  "--max-staleness-seconds{}, and may have missed a revocation. Try another "
                  "replica; this one resumes by itself.",
                  cause));
}

absl::StatusOr<Receipt> Engine::Write(const Caller& caller, const Body& body) {
  RETURN_IF_ERROR(CheckLength("request_id", caller.request_id, 0, 128));
  const std::scoped_lock lock(write_mutex_);
  Receipt receipt;
  Head head;
  std::vector<Change> changes;
  bool commit_tried = false;
  absl::Status status = store_.Write([&](Transaction& store) -> absl::Status {
    ASSIGN_OR_RETURN(const bool changed, ApplyChanges(store));
    if (changed) Publish(store.head());
    const std::shared_ptr<const State> current = state();
    const ClockReading clock = ReadClock();
    if (caller.token != 0) RETURN_IF_ERROR(current->CheckToken(caller.token, clock.now()));
    Edit edit{*current, store, clock, clock.now(), caller.token};
    ASSIGN_OR_RETURN(receipt, RunOnce(caller, edit, body));
    head = store.head();
    changes = store.TakeChanges();
    purge_due_ = purge_due_ || store.destroyed_keys();
    commit_tried = true;
    return absl::OkStatus();
  });
  if (!status.ok()) {
    // A commit that reports failure may have succeeded. If this read fails too, Follow catches up.
    if (commit_tried) ReadAndPublish().IgnoreError();
    return status;
  }
  if (head.latest_time) clock_.ObserveStoreTime(*head.latest_time, head.clock_revision);
  if (head.revision != state()->head.revision) {
    for (const Change& change : changes) LINTEL_CHECK(builder_.Apply(change).ok());
    Publish(head);
  }
  return receipt;
}

absl::StatusOr<Receipt> Engine::Erase(const Caller& caller, const Body& body) {
  ASSIGN_OR_RETURN(Receipt receipt, Write(caller, body));
  RETURN_IF_ERROR(FinishErasure());
  return receipt;
}

absl::StatusOr<Receipt> Engine::ConfirmClock(const Caller& caller) {
  return Write(caller, [](Edit& edit) {
    const Time time = edit.clock.system;
    edit.store.ConfirmClock(time);
    edit.receipt = {ToMicros(time)};
    AuditEvent event = EventOf(edit, Action::kConfirmClock, 0, 0, {});
    event.time = time;
    return edit.store.Audit(event);
  });
}

absl::StatusOr<BackupFiles> Engine::FilesToBackUp() const {
  BackupFiles files;
  for (const std::filesystem::path& file : options_.files_to_back_up) {
    if (std::error_code absent; !std::filesystem::exists(file, absent)) continue;
    ASSIGN_OR_RETURN(files[file.filename()], ReadSmallFile(file));
  }
  return files;
}

absl::Status Engine::PurgeIfDue() {
  const std::scoped_lock lock(write_mutex_);
  if (purge_due_) RETURN_IF_ERROR(store_.Purge());
  purge_due_ = false;
  return absl::OkStatus();
}

absl::Status Engine::FinishErasure() {
  const auto give_up = std::chrono::steady_clock::now() + kPurgeTimeout;
  absl::Status status = PurgeIfDue();
  // Between tries the store is free for other writes.
  while (IsStoreBusy(status) && std::chrono::steady_clock::now() < give_up) {
    std::this_thread::sleep_for(kPurgePause);
    status = PurgeIfDue();
  }
  if (status.ok()) return status;
  return Unavailable(
      "ERASURE_PENDING",
      fmt::format("The change is stored and served, but old bytes are still in the store's log, "
                  "which the server keeps trying to clear. Retry with the same request_id to "
                  "learn when it has. Cause: {}",
                  std::string(status.message())));
}

absl::StatusOr<bool> Engine::Prune() {
  bool more = false;
  RETURN_IF_ERROR(store_.Write([&](Transaction& store) -> absl::Status {
    const Time time = ReadClock().certain();
    ASSIGN_OR_RETURN(more, store.Prune(time - options_.audit_retention, time - kRequestRetention));
    return absl::OkStatus();
  }));
  return more;
}

absl::Status Engine::StoreTime() {
  return store_.Write([](Transaction&) { return absl::OkStatus(); });
}

absl::Status Engine::PrepareToStop() {
  // Shutdown must not depend on a write: the disk may be full, or the database unreachable.
  if (CheckServing().ok()) StoreTime().IgnoreError();
  RETURN_IF_ERROR(store_.Purge());
  return store_.CheckIntact();
}

}  // namespace lintel
