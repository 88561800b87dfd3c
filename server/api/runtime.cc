#include "server/api/runtime.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/api/call.h"

namespace lintel {
namespace {

constexpr size_t kMaxStreams = 1024;
constexpr int kMaxStreamsPerToken = 8;
constexpr size_t kMaxWatchers = 16;
constexpr size_t kMaxQueuedImageBytes = size_t{96} << 20;
constexpr std::chrono::seconds kDoorsStayBusy(10);

absl::Status Stopping() {
  return Unavailable("SERVER_STOPPING", "The server is stopping. Connect again.");
}

}  // namespace

absl::Status OpenStreams::Add(const std::shared_ptr<Call>& call) {
  const std::scoped_lock lock(mutex_);
  if (stopping_) return Stopping();
  const auto same_token = [&](const auto& other) {
    return other->token()->number == call->token()->number;
  };
  if (calls_.size() >= kMaxStreams ||
      std::ranges::count_if(calls_, same_token) >= kMaxStreamsPerToken) {
    return ResourceExhausted(
        "TOO_MANY_STREAMS",
        fmt::format("A token may hold {} streams, and a server {}. Close one, or "
                    "give each door its own token.",
                    kMaxStreamsPerToken, kMaxStreams));
  }
  calls_.insert(call);
  return absl::OkStatus();
}

void OpenStreams::Remove(const std::shared_ptr<Call>& call) {
  const std::scoped_lock lock(mutex_);
  calls_.erase(call);
}

std::set<std::shared_ptr<Call>> OpenStreams::Copy() {
  const std::scoped_lock lock(mutex_);
  return calls_;
}

void OpenStreams::EndUnauthorized(const Engine& engine) {
  const std::shared_ptr<const State> state = engine.state();
  for (const std::shared_ptr<Call>& call : Copy()) {
    // A stream may be newer than `state`, and so may its token.
    if (call->token()->number > state->head.last_number) continue;
    if (const absl::Status status = state->CheckToken(call->token()->number, engine.Now());
        !status.ok()) {
      call->End(status);
    }
  }
}

void OpenStreams::EndAll() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  for (const std::shared_ptr<Call>& call : Copy()) call->End(Stopping());
}

absl::Status Overloaded() {
  return Unavailable("OVERLOADED",
                     "The server's queue is full. Try again after a pause, or give it more cores.");
}

Runtime::Runtime(Engine& served, size_t worker_count, size_t queue_size)
    : engine(served),
      metrics(served, {{"door", [this] { return workers.Waiting(WorkerPool::kUrgent); }},
                       {"bulk", [this] { return workers.Waiting(WorkerPool::kNormal); }},
                       {"write", [this] { return writer.Waiting(WorkerPool::kNormal); }}}),
      writer({.threads = 1, .waiting_jobs = 256, .bytes = kMaxQueuedImageBytes}),
      readers({.threads = 4, .waiting_jobs = 64, .bytes = kMaxQueuedImageBytes}),
      importers({.threads = 2, .waiting_jobs = 8, .bytes = kMaxQueuedImageBytes}),
      watchers({.threads = kMaxWatchers}),
      workers({.threads = worker_count,
               .waiting_jobs = queue_size,
               .bytes = kMaxQueuedImageBytes,
               .keep_spare = kDoorsStayBusy}) {}

WorkerPool& Runtime::PoolOf(Lane lane) {
  switch (lane) {
    case Lane::kWriter:
      return writer;
    case Lane::kReader:
      return readers;
    case Lane::kImporter:
      return importers;
    case Lane::kWatcher:
      return watchers;
    default:
      return workers;
  }
}

}  // namespace lintel
