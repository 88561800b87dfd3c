#include "core/site/guarded_store.h"

#include <fmt/core.h>

namespace lintel {
namespace {

absl::Status WentBack(const HistoryPoint& seen) {
  return Unavailable(
      "STORE_WENT_BACK",
      fmt::format("The store has lost writes that this server saw, up to revision {}: it was "
                  "rolled back, or failed over to a standby that lagged. Start the server again, "
                  "and treat it as a restore: it admits nobody until `lintel confirm-restore`.",
                  seen.revision));
}

// No fence is needed if the store was restored or fenced after `seen`, or is a different store.
absl::StatusOr<bool> NeedsFence(Transaction& store, const HistoryPoint& seen) {
  ASSIGN_OR_RETURN(const HistoryPoint present, HistoryPoint::Of(store));
  if (present.store_id != seen.store_id || present.restore_time > seen.restore_time) return false;
  ASSIGN_OR_RETURN(const bool held, seen.IsIn(store));
  return !held;
}

}  // namespace

GuardedStore::GuardedStore(std::unique_ptr<Database> database, KeyRing& keys, GuardedClock& clock,
                           const std::filesystem::path& last_seen_file)
    : database_(std::move(database)), keys_(keys), clock_(clock), last_seen_(last_seen_file) {}

absl::Status GuardedStore::CheckAtStartUp() {
  RETURN_IF_ERROR(FenceIfRolledBack());
  last_seen_.Forget();
  return absl::OkStatus();
}

absl::Status GuardedStore::FenceIfRolledBack() {
  const std::scoped_lock lock(connection_mutex_);
  const HistoryPoint seen = last_seen_.Get();
  bool needed = false;
  const auto check = [&](Transaction& store) -> absl::Status {
    ASSIGN_OR_RETURN(needed, NeedsFence(store, seen));
    return absl::OkStatus();
  };
  // First without the write lock: a start must not need a write, as the disk may be full.
  RETURN_IF_ERROR(Transaction::Read(*database_, keys_, check));
  if (!needed) return absl::OkStatus();
  return Transaction::Write(*database_, keys_, [&](Transaction& store) {
    RETURN_IF_ERROR(check(store));
    if (!needed) return absl::OkStatus();
    const Time now = clock_.Read().now();
    return store.MarkAsRolledBack(std::max(now, seen.restore_time + Duration(1)));
  });
}

absl::Status GuardedStore::Read(const Transaction::Body& body) {
  const std::scoped_lock lock(connection_mutex_);
  return ReadOn(*database_, body);
}

absl::Status GuardedStore::ReadOn(Database& connection, const Transaction::Body& body) {
  return Run(connection, Database::Access::kRead, body);
}

absl::Status GuardedStore::Write(const Transaction::Body& body) {
  const std::scoped_lock lock(connection_mutex_);
  return Run(*database_, Database::Access::kWrite, [&](Transaction& store) {
    if (const std::optional<Time> time = clock_.TimeToStore()) store.AdvanceTime(*time);
    return body(store);
  });
}

absl::Status GuardedStore::Purge() {
  const std::scoped_lock lock(connection_mutex_);
  return database_->Purge();
}

absl::Status GuardedStore::Run(Database& connection, Database::Access access,
                               const Transaction::Body& body) {
  if (HasGoneBack()) return CheckIntact();
  // Before the transaction begins, or another thread's newer write would look lost.
  const HistoryPoint seen = last_seen_.Get();
  HistoryPoint reached = seen;
  const auto guarded = [&](Transaction& store) -> absl::Status {
    ASSIGN_OR_RETURN(const bool held, seen.IsIn(store));
    if (!held) {
      const std::scoped_lock lock(fault_mutex_);
      went_back_.Update(WentBack(seen));
      return went_back_;
    }
    const Head& head = store.head();
    if (head.latest_time) clock_.ObserveStoreTime(*head.latest_time, head.clock_revision);
    RETURN_IF_ERROR(body(store));
    if (head.revision == seen.revision) return absl::OkStatus();
    ASSIGN_OR_RETURN(reached, HistoryPoint::Of(store));
    return absl::OkStatus();
  };
  absl::Status status = access == Database::Access::kWrite
                            ? Transaction::Write(connection, keys_, guarded)
                            : Transaction::Read(connection, keys_, guarded);
  if (status.ok()) last_seen_.Advance(reached);
  if (status.ok() || IsStoreGone(status)) {
    const std::scoped_lock lock(fault_mutex_);
    files_gone_ = status;
  }
  return status;
}

absl::Status GuardedStore::CheckIntact() const {
  const std::scoped_lock lock(fault_mutex_);
  return went_back_.ok() ? files_gone_ : went_back_;
}

bool GuardedStore::HasGoneBack() const {
  const std::scoped_lock lock(fault_mutex_);
  return !went_back_.ok();
}

}  // namespace lintel
