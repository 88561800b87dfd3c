// Notices are signed as Standard Webhooks (standardwebhooks.com) lays down.

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <deque>
#include <optional>
#include <thread>

#include "client/door/locks/event_text.h"
#include "client/door/locks/http_client.h"
#include "client/door/locks/kinds.h"
#include "client/door/locks/lock_health.h"
#include "client/door/locks/pause.h"
#include "client/door/locks/settings.h"
#include "core/base/error.h"

namespace lintel::door {
namespace {

using std::chrono::steady_clock;

constexpr size_t kMaxWebhookNotices = 256;
constexpr auto kWebhookNoticeLife = std::chrono::minutes(1);
constexpr auto kWebhookTimeout = std::chrono::seconds(5);
constexpr auto kWebhookRetryPause = std::chrono::seconds(2);
constexpr auto kWebhookShutdownTimeout = std::chrono::seconds(1);

std::string NewWebhookId() {
  std::string bytes(16, '\0');
  LINTEL_CHECK(RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size()) == 1);
  return "msg_" + absl::BytesToHexString(bytes);
}

std::string WebhookSignature(const std::string& secret, const std::string& text) {
  std::string mac(SHA256_DIGEST_LENGTH, '\0');
  LINTEL_CHECK(HMAC(EVP_sha256(), secret.data(), secret.size(),
                    reinterpret_cast<const unsigned char*>(text.data()), text.size(),
                    reinterpret_cast<unsigned char*>(mac.data()), nullptr) != nullptr);
  return "v1," + absl::Base64Escape(mac);
}

class Webhook final : public Lock {
 public:
  Webhook(HttpPeer peer, std::string secret) : peer_(std::move(peer)), secret_(std::move(secret)) {}

  std::string Kind() const override { return "webhook"; }
  bool Unlocks() const override { return false; }
  absl::Status Health() const override { return health_.Get(); }

  absl::Status Unlock(const DoorEvent&, steady_clock::time_point) override {
    return absl::FailedPreconditionError("A webhook only gives notice.");
  }

  void Notify(const DoorEvent& decision, bool unlocked) override {
    nlohmann::json data = EventJson(decision);
    data["unlocked"] = unlocked;
    Notice notice{.id = NewWebhookId(),
                  .body = JsonText({{"type", "door.decision"},
                                    {"timestamp", TimeText(decision.time)},
                                    {"data", std::move(data)}}),
                  .expiry = steady_clock::now() + kWebhookNoticeLife};
    const std::lock_guard lock(mutex_);
    if (notices_.size() == kMaxWebhookNotices) notices_.pop_front();
    notices_.push_back(std::move(notice));
    changed_.notify_one();
  }

 private:
  struct Notice {
    std::string id;  // The same at each attempt, so that the receiver can drop a duplicate.
    std::string body;
    steady_clock::time_point expiry;
  };

  void KeepPosting(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (const std::optional<Notice> notice = Oldest()) {
        if (!Post(*notice, steady_clock::now() + kWebhookTimeout, stop)) {
          PauseUnlessStopped(stop, kWebhookRetryPause);
        }
        continue;
      }
      if (absl::IsUnavailable(health_.Get())) {
        health_.Set(TryConnecting(peer_, steady_clock::now() + kWebhookTimeout, stop));
      }
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, stop, kWebhookRetryPause, [this] { return !notices_.empty(); });
    }
    const auto deadline = steady_clock::now() + kWebhookShutdownTimeout;
    while (const std::optional<Notice> notice = Oldest()) {
      if (!Post(*notice, deadline, {})) break;
    }
  }

  std::optional<Notice> Oldest() {
    const std::lock_guard lock(mutex_);
    std::erase_if(notices_, [](const Notice& each) { return each.expiry <= steady_clock::now(); });
    if (notices_.empty()) return std::nullopt;
    return notices_.front();
  }

  // False if the notice is kept, to be tried again.
  bool Post(const Notice& notice, steady_clock::time_point deadline, const std::stop_token& stop) {
    const std::string timestamp = absl::StrCat(absl::ToUnixSeconds(absl::Now()));
    const std::string signature =
        WebhookSignature(secret_, absl::StrCat(notice.id, ".", timestamp, ".", notice.body));
    const auto reply =
        SendOnce(peer_,
                 {.method = "POST",
                  .target = peer_.url.Target(),
                  .headers = {"webhook-id: " + notice.id, "webhook-timestamp: " + timestamp,
                              "webhook-signature: " + signature},
                  .json_body = notice.body},
                 deadline, stop);
    health_.Set(reply.ok() && !reply->Succeeded() ? HttpRefusal(peer_, *reply) : reply.status());
    if (!reply.ok() || reply->status == 429 || reply->status >= 500) return false;
    const std::lock_guard lock(mutex_);
    std::erase_if(notices_, [&](const Notice& each) { return each.id == notice.id; });
    return true;
  }

  const HttpPeer peer_;
  const std::string secret_;
  LockHealth health_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Notice> notices_;
  std::jthread thread_{[this](const std::stop_token& stop) { KeepPosting(stop); }};
};

}  // namespace

OpenedLock OpenWebhook(const std::string&, const Settings& settings) {
  ASSIGN_OR_RETURN(HttpPeer peer, ReadHttpPeer(settings, "webhook"));
  ASSIGN_OR_RETURN(const std::string text, setting::Secret(settings, "webhook-secret-file"));
  std::string secret;
  if (!text.starts_with("whsec_") || !absl::Base64Unescape(text.substr(6), &secret) ||
      secret.size() < 24) {
    return setting::Wrong("webhook-secret-file",
                          "must hold whsec_ and at least 24 bytes in base64. Make one with "
                          "`echo whsec_$(openssl rand -base64 32)`.");
  }
  return std::make_unique<Webhook>(std::move(peer), std::move(secret));
}

}  // namespace lintel::door
