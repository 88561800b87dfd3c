#pragma once

#include <memory>
#include <mutex>

#include "core/site/guarded_clock.h"
#include "core/site/last_seen.h"
#include "core/store/transaction.h"

namespace lintel {

// Runs the engine's transactions. Each first checks that the store has not gone back, which means
// lost writes that this server has seen, as in a rollback. Each also passes the store's latest time
// to the clock, and a write stores the clock's. Thread-safe.
class GuardedStore {
 public:
  // `keys` and `clock` must outlive it.
  GuardedStore(std::unique_ptr<Database> database, KeyRing& keys, GuardedClock& clock,
               const std::filesystem::path& last_seen_file);

  // Call it before any other use. Fences a store that went back while this server was stopped, and
  // then accepts its present history.
  absl::Status CheckAtStartUp();

  // These share one connection, and take turns.
  absl::Status Read(const Transaction::Body& body);
  absl::Status Write(const Transaction::Body& body);
  absl::Status Purge();

  absl::StatusOr<std::unique_ptr<Database>> Connect() const { return database_->Connect(); }
  // On a connection of the caller's own, so that it waits for no write.
  absl::Status ReadOn(Database& connection, const Transaction::Body& body);

  // Fails while the store's files are missing, and permanently once the store has gone back.
  absl::Status CheckIntact() const;
  bool HasGoneBack() const;

  // Marks a store that has gone back as an unconfirmed restore, so that no replica admits anybody.
  absl::Status FenceIfRolledBack();

 private:
  absl::Status Run(Database& connection, Database::Access access, const Transaction::Body& body);

  std::mutex connection_mutex_;
  const std::unique_ptr<Database> database_;
  KeyRing& keys_;
  GuardedClock& clock_;
  LastSeen last_seen_;

  mutable std::mutex fault_mutex_;
  absl::Status went_back_;   // Never cleared.
  absl::Status files_gone_;  // Cleared by the next transaction that succeeds.
};

}  // namespace lintel
