#include <absl/strings/str_cat.h>

#include <thread>

#include "client/door/locks/event_text.h"
#include "client/door/locks/kinds.h"
#include "client/door/locks/lock_health.h"
#include "client/door/locks/pause.h"
#include "client/door/locks/relay_presets.h"
#include "core/base/error.h"

namespace lintel::door {
namespace {

using std::chrono::steady_clock;

constexpr auto kRelayCheckInterval = std::chrono::seconds(5);
constexpr auto kRelayCheckTimeout = std::chrono::seconds(2);

class HttpRelay final : public Lock {
 public:
  explicit HttpRelay(RelayProtocol relay) : relay_(std::move(relay)) {}

  std::string Kind() const override { return "http"; }
  bool Unlocks() const override { return true; }
  void Notify(const DoorEvent&, bool) override {}
  absl::Status Health() const override { return health_.Get(); }

  absl::Status Unlock(const DoorEvent& match, steady_clock::time_point deadline) override {
    HttpRequest request = relay_.unlock;
    const std::string expires = TimeText(deadline);
    ASSIGN_OR_RETURN(request.target,
                     FillPlaceholders(request.target, Quoting::kUrl, match, expires));
    ASSIGN_OR_RETURN(request.json_body,
                     FillPlaceholders(request.json_body, Quoting::kJsonString, match, expires));
    request.headers.push_back("Lintel-Expires: " + expires);

    absl::Status status = SendUnlock(request, deadline);
    health_.Set(status);
    return status;
  }

 private:
  absl::Status SendUnlock(const HttpRequest& request, steady_clock::time_point deadline) const {
    // First check that the relay is running. A frozen relay's kernel would buffer the request, and
    // the door would open late when it wakes. Any HTTP reply will do, even a 403.
    if (!relay_.check_target.empty()) {
      RETURN_IF_ERROR(AskState(deadline).status());
    } else if (!relay_.peer.url.Tls()) {  // With TLS, the handshake is that check.
      RETURN_IF_ERROR(CheckAwake(relay_.peer, deadline));
    }
    return Outcome(SendOnce(relay_.peer, request, deadline));
  }

  absl::StatusOr<HttpReply> AskState(steady_clock::time_point deadline,
                                     const std::stop_token& stop = {}) const {
    auto reply = SendOnce(relay_.peer, {.target = relay_.check_target}, deadline, stop);
    if (!reply.ok() || !relay_.latches(reply->body)) return reply;
    return absl::FailedPreconditionError(
        "The relay's switch is bistable, so the door would stay open. Make it monostable.");
  }

  absl::Status Outcome(const absl::StatusOr<HttpReply>& reply) const {
    if (!reply.ok()) return reply.status();
    if (!reply->Succeeded()) return HttpRefusal(relay_.peer, *reply);
    const std::string failure = relay_.failure_in ? relay_.failure_in(reply->body) : "";
    if (failure.empty()) return absl::OkStatus();
    return absl::FailedPreconditionError(
        absl::StrCat(relay_.peer.url.Address(), " reported a failure: ", failure,
                     ". Check unlock-preset, unlock-output and the account's rights."));
  }

  void KeepChecking(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const auto deadline = steady_clock::now() + kRelayCheckTimeout;
      // Without a check path, only connect: any request might open the door.
      health_.Set(relay_.check_target.empty() ? CheckAwake(relay_.peer, deadline, stop)
                                              : Outcome(AskState(deadline, stop)));
      PauseUnlessStopped(stop, kRelayCheckInterval);
    }
  }

  const RelayProtocol relay_;
  LockHealth health_;
  std::jthread checker_{[this](const std::stop_token& stop) { KeepChecking(stop); }};
};

}  // namespace

OpenedLock OpenHttpRelay(const std::string&, const Settings& settings) {
  ASSIGN_OR_RETURN(RelayProtocol relay, ReadRelayProtocol(settings));
  return std::make_unique<HttpRelay>(std::move(relay));
}

}  // namespace lintel::door
