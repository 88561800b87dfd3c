#include "server/api/runtime.h"

#include <algorithm>

namespace lintel {
namespace {

constexpr size_t kMaxWatchers = 16;
constexpr size_t kMaxUnreadCalls = 256;
constexpr size_t kMaxQueuedImageBytes = size_t{96} << 20;
constexpr size_t kMaxFrameBytes = size_t{192} << 20;
constexpr std::chrono::seconds kDoorsStayBusy(10);
// Each may decode an image, and holds a copy of the networks once it has been needed.
constexpr size_t kStandInWorkers = 2;
// A third of a worker's weight. Searches for people, backups, imports and refits can have more busy
// threads than there are cores. Any lower, and those that hold the write lock would delay a bar.
constexpr int kChoreNiceness = 5;

}  // namespace

absl::Status Overloaded() {
  return Unavailable("OVERLOADED",
                     "The server's queue is full. Try again after a pause, or give it more cores.");
}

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
      readers({.threads = 4, .waiting_jobs = 64, .bytes = kMaxQueuedImageBytes}, kChoreNiceness),
      sheets({.threads = 1, .waiting_jobs = 4, .bytes = kMaxQueuedImageBytes}, kChoreNiceness),
      importers({.threads = 2, .waiting_jobs = 8, .bytes = kMaxQueuedImageBytes}, kChoreNiceness),
      watchers({.threads = kMaxWatchers}),
      // A gallery's second thread would only wait for its first.
      refits({.threads = 2, .waiting_jobs = 1024, .threads_per_owner = 1}, kChoreNiceness),
      workers({.threads = worker_count,
               .waiting_jobs = queue_size,
               .bytes = kMaxQueuedImageBytes,
               .keep_spare = kDoorsStayBusy,
               .stand_ins = kStandInWorkers}),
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
