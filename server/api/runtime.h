#pragma once

#include "core/access/refused_tokens.h"
#include "core/door/pauses.h"
#include "core/site/engine.h"
#include "server/api/last_calls.h"
#include "server/api/open_streams.h"
#include "server/api/rate_limiter.h"
#include "server/api/refused_frames.h"
#include "server/api/upload_turns.h"
#include "server/runtime/byte_budget.h"
#include "server/runtime/metrics.h"
#include "server/runtime/worker_pool.h"

namespace lintel {

// Where a step of a call runs. Whatever may block has threads of its own, so that neither gRPC's
// threads nor the workers ever wait for a disk, a client or a refit. Each lane is shared fairly
// between tokens.
enum class Lane {
  kInline,    // The calling thread, for quick reads of the state.
  kDoor,      // The workers, ahead of bulk work.
  kBulk,      // The workers, when no door waits.
  kWriter,    // The store's write path.
  kReader,    // Searches for people, audit queries, exports and backups.
  kImporter,  // Long lists: imports and replays.
  kSheet,     // Reading spreadsheets, which takes much memory: one at a time.
  kWatcher,   // Followers of the audit log.
  kCatchUp,   // Calls that wait for their min_revision.
  kRefit,  // Searches that wait for their gallery's model to be fitted. Shared between galleries.
};

// What all calls share.
struct Runtime {
  Runtime(Engine& served, size_t worker_count, size_t queue_size);

  WorkerPool& PoolOf(Lane lane);

  Engine& engine;
  const absl::TimeZone zone;
  const std::string zone_name;
  Metrics metrics;
  RateLimiter search_rates, frame_rates;
  RefusedTokens refused_tokens;
  Pauses pauses;
  LastCalls last_calls;
  RefusedFrames refused_frames;  // Before `streams`, which hold images from it.
  OpenStreams streams;
  UploadTurns uploads;
  ByteBudget frame_bytes;  // Bounds the frames that streams hold, waiting or being read.
  // Declared last, so that their jobs end before anything else is destroyed. Each pool is declared
  // after the pools that it hands jobs to.
  WorkerPool writer, readers, sheets, importers, watchers, refits, workers, catch_up;
};

}  // namespace lintel
