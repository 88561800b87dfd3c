#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>

#include "core/access/refused_tokens.h"
#include "core/door/pauses.h"
#include "core/site/engine.h"
#include "server/api/rate_limiter.h"
#include "server/runtime/metrics.h"
#include "server/runtime/worker_pool.h"

namespace lintel {

class Call;

// Where a step of a call runs. Whatever may block has threads of its own, so that neither gRPC's
// threads nor the workers ever wait for a disk or a client.
enum class Lane {
  kInline,    // Reads of the state.
  kDoor,      // The workers, first.
  kBulk,      // The workers, when no door waits.
  kWriter,    // The store's write path.
  kReader,    // Searches for people, audit queries, exports, backups and catching up.
  kImporter,  // Long lists: imports and replays.
  kWatcher,   // Followers of the audit log.
};

// The streams that are open, which a revocation or a stop must end. Thread-safe.
class OpenStreams {
 public:
  // Fails past the limits on streams.
  absl::Status Add(const std::shared_ptr<Call>& call);
  void Remove(const std::shared_ptr<Call>& call);
  // Those whose token has been revoked or has expired.
  void EndUnauthorized(const Engine& engine);
  void EndAll();

 private:
  std::set<std::shared_ptr<Call>> Copy();

  std::mutex mutex_;
  std::set<std::shared_ptr<Call>> calls_;
  bool stopping_ = false;
};

// For a call that finds no room.
absl::Status Overloaded();

// What all calls share.
struct Runtime {
  Runtime(Engine& served, size_t worker_count, size_t queue_size);

  WorkerPool& PoolOf(Lane lane);

  Engine& engine;
  Metrics metrics;
  RateLimiter rate_limiter;
  RefusedTokens refused_tokens;
  Pauses pauses;
  OpenStreams streams;
  std::atomic<size_t> frame_bytes = 0;  // What all streams hold.
  // Last, so that their jobs end first.
  WorkerPool writer, readers, importers, watchers, workers;
};

}  // namespace lintel
