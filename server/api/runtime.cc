#include "server/api/runtime.h"

#include <algorithm>

namespace lintel {
namespace {

constexpr size_t kMaxWatchers = 16;
constexpr size_t kMaxUnreadCalls = 256;
constexpr size_t kMaxQueuedImageBytes = size_t{96} << 20;
constexpr size_t kMaxFrameBytes = size_t{192} << 20;
constexpr std::chrono::seconds kKeepSpareForDoors(10);
// Each extra worker may decode an image, and keeps a copy of the networks once it has run.
constexpr size_t kExtraWorkers = 2;
// This gives a thread a third of a worker's CPU share. Searches for people, backups, imports and
// refits can have more busy threads than there are cores. With a smaller share, one that holds the
// write lock would delay a suspension.
constexpr int kBackgroundNiceness = 5;

}  // namespace

Runtime::Runtime(Engine& served, size_t worker_count, size_t queue_size)
    : engine(served),
      zone(LocalZone().value()),  // The server does not start without one.
      zone_name(ZoneName(zone)),
      metrics(served, {{"door", [this] { return workers.Waiting(FairQueue::kUrgent); }},
                       {"bulk", [this] { return workers.Waiting(FairQueue::kNormal); }},
                       {"write", [this] { return writer.Waiting(FairQueue::kNormal); }},
                       {"refit", [this] { return refits.Waiting(FairQueue::kNormal); }}}),
      refused_frames(served),
      uploads(std::max(kMaxUnreadCalls, queue_size)),
      frame_bytes(kMaxFrameBytes),
      writer({.threads = 1, .waiting_jobs = 256, .bytes = kMaxQueuedImageBytes}),
      readers({.threads = 4, .waiting_jobs = 64, .bytes = kMaxQueuedImageBytes},
              kBackgroundNiceness),
      sheets({.threads = 1, .waiting_jobs = 4, .bytes = kMaxQueuedImageBytes}, kBackgroundNiceness),
      importers({.threads = 2, .waiting_jobs = 8, .bytes = kMaxQueuedImageBytes},
                kBackgroundNiceness),
      watchers({.threads = kMaxWatchers}),
      // A gallery's second thread would only wait for its first.
      refits({.threads = 2, .waiting_jobs = 1024, .threads_per_owner = 1}, kBackgroundNiceness),
      workers({.threads = worker_count,
               .waiting_jobs = queue_size,
               .bytes = kMaxQueuedImageBytes,
               .keep_spare = kKeepSpareForDoors,
               .extra_threads = kExtraWorkers}),
      catch_up({.threads = 1, .waiting_jobs = 256, .bytes = kMaxQueuedImageBytes}) {}

WorkerPool& Runtime::PoolOf(Lane lane) {
  switch (lane) {
    case Lane::kWriter:
      return writer;
    case Lane::kReader:
      return readers;
    case Lane::kImporter:
      return importers;
    case Lane::kSheet:
      return sheets;
    case Lane::kWatcher:
      return watchers;
    case Lane::kCatchUp:
      return catch_up;
    case Lane::kRefit:
      return refits;
    default:
      return workers;
  }
}

}  // namespace lintel
