#include "server/api/open_streams.h"

#include <fmt/core.h>

#include "server/api/call.h"
#include "server/api/call_errors.h"

namespace lintel {
namespace {

constexpr int kMaxCameras = 1024;
constexpr int kMaxStreamsPerToken = 8;

bool IsCamera(const Call& call) { return call.policy().lane == Lane::kDoor; }

// Cameras and followers of the audit log stay open indefinitely. Backups, exports and imports end,
// and are counted separately, so that a token's long-lived streams cannot block them.
bool IsLongLived(const Call& call) {
  return IsCamera(call) || call.policy().lane == Lane::kWatcher;
}

}  // namespace

absl::Status OpenStreams::Add(const std::shared_ptr<Call>& call) {
  const std::scoped_lock lock(mutex_);
  if (stopping_) return ServerStopping();
  int own = 0;
  int cameras = 0;
  for (const std::shared_ptr<Call>& other : calls_) {
    if (other->token()->number == call->token()->number &&
        IsLongLived(*other) == IsLongLived(*call))
      ++own;
    if (IsCamera(*other)) ++cameras;
  }
  if (own >= kMaxStreamsPerToken) {
    return ResourceExhausted(
        "TOO_MANY_STREAMS",
        IsLongLived(*call)
            ? fmt::format("A token may hold {} streams. Close one, or give each door its "
                          "own token.",
                          kMaxStreamsPerToken)
            : fmt::format("A token may have {} backups, exports and imports under way. "
                          "Wait for one to end.",
                          kMaxStreamsPerToken));
  }
  // A token's first stream is always accepted, so that other doors' streams cannot shut it out.
  if (IsCamera(*call) && own > 0 && cameras >= kMaxCameras) {
    return ResourceExhausted("TOO_MANY_STREAMS",
                             fmt::format("The server holds {} doors' streams, and beyond that one "
                                         "for each token. Give each door its own token.",
                                         kMaxCameras));
  }
  calls_.insert(call);
  return absl::OkStatus();
}

void OpenStreams::Remove(const std::shared_ptr<Call>& call) {
  const std::scoped_lock lock(mutex_);
  calls_.erase(call);
}

std::set<std::shared_ptr<Call>> OpenStreams::Snapshot() {
  const std::scoped_lock lock(mutex_);
  return calls_;
}

void OpenStreams::EndUnauthorized(const Engine& engine) {
  const std::shared_ptr<const State> state = engine.state();
  for (const std::shared_ptr<Call>& call : Snapshot()) {
    // A stream may be newer than `state`, and so may its token.
    if (call->token()->number > state->head.last_number) continue;
    if (const absl::Status status = state->CheckToken(call->token()->number, engine.Now());
        !status.ok()) {
      call->End(status);
    }
  }
}

void OpenStreams::RunTimers() {
  for (const std::shared_ptr<Call>& call : Snapshot()) call->OnTimer();
}

std::map<RecordNumber, int> OpenStreams::CountCameras() {
  const std::scoped_lock lock(mutex_);
  std::map<RecordNumber, int> counts;
  for (const std::shared_ptr<Call>& call : calls_) {
    if (IsCamera(*call)) ++counts[call->token()->number];
  }
  return counts;
}

void OpenStreams::EndAll() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  for (const std::shared_ptr<Call>& call : Snapshot()) call->End(ServerStopping());
}

}  // namespace lintel
