#include "server/server_chores.h"

#include <unistd.h>

#include <csignal>
#include <functional>

#include "core/people/erasure.h"
#include "server/runtime/chores.h"

namespace lintel {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

// Applies other replicas' writes, and ends the streams whose tokens are revoked or have expired.
absl::Status FollowStore(Runtime& runtime) {
  absl::Status status = runtime.engine.Follow();
  // Stops the server: only a restart can drop writes from memory, or open another store format.
  const std::string reason = ReasonOf(status);
  if (reason == "STORE_WENT_BACK" || reason == "STORE_TOO_NEW" || reason == "STORE_TOO_OLD")
    kill(getpid(), SIGTERM);
  runtime.streams.EndUnauthorized(runtime.engine);
  return status;
}

// Each run prunes one batch, so that other writers get the store in between. When nothing is left
// it rests for ten minutes, and after a failure for ten seconds.
std::function<absl::Status()> PruneInBatches(Engine& engine) {
  return [&engine, due = Duration(), status = absl::Status()]() mutable {
    if (Uptime() < due || engine.ReadClock().suspect) return status;
    const absl::StatusOr<bool> more = engine.Prune();
    if (!more.value_or(false)) due = Uptime() + (more.ok() ? 600s : 10s);
    return status = more.status();
  };
}

// These write to the store, and may take long or wait for its lock.
std::vector<Chore> StoreChores(Engine& engine) {
  return {{"store_time", 30s, [&] { return engine.StoreTime(); }},
          {"finish_erasure", 10s, [&] { return engine.FinishErasure(); }},
          {"erase_expired", 2s, [&] { return EraseExpiredPeople(engine); }},
          {"prune", 20ms, PruneInBatches(engine)}};
}

// These never wait for the store, so they go on reporting while it hangs.
std::vector<Chore> LocalChores(Runtime& runtime, const Listeners& listeners) {
  Engine& engine = runtime.engine;
  const auto end_silent_approaches = [&] {
    runtime.streams.RunTimers();
    return absl::OkStatus();
  };
  const auto check_key_file = [&] {
    return engine.keys().CheckInFile(engine.state()->head.key_id);
  };
  const auto forget_faces = [&] {
    runtime.pauses.Forget(engine.Now());
    return absl::OkStatus();
  };
  return {{"health", 100ms, [&] { return listeners.ReportHealth(engine); }},
          {"end_approaches", 250ms, end_silent_approaches},
          {"clock", 1s, [&] { return engine.ReadClock().CheckTrusted(); }},
          {"key_file", 2s, check_key_file},
          {"forget_faces", 10s, forget_faces},
          {"certificate", 10s, [&] { return listeners.TendCertificate(runtime.metrics); }}};
}

}  // namespace

// Following the store and writing the audit log have a thread each, so that no long chore delays a
// revocation or the record of a decision.
std::array<std::jthread, 4> StartServerChores(Runtime& runtime, const Listeners& listeners) {
  Engine& engine = runtime.engine;
  Metrics& metrics = runtime.metrics;
  return {StartChores({{"follow", 5ms, [&] { return FollowStore(runtime); }}}, metrics),
          StartChores({{"write_audit", 100ms, [&] { return engine.FlushAudit(); }}}, metrics),
          StartChores(StoreChores(engine), metrics),
          StartChores(LocalChores(runtime, listeners), metrics)};
}

}  // namespace lintel
