#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <openssl/sha.h>

#include <algorithm>
#include <deque>
#include <thread>

#include "client/door/locks/event_text.h"
#include "client/door/locks/kinds.h"
#include "client/door/locks/mqtt_session.h"
#include "client/door/locks/pause.h"
#include "client/door/locks/settings.h"
#include "client/door/locks/unlock_mailbox.h"
#include "core/base/files.h"

namespace lintel::door {
namespace {

using std::chrono::steady_clock;

constexpr auto kBrokerCheckInterval = std::chrono::seconds(2);
constexpr auto kBrokerTimeout = std::chrono::seconds(2);
// As short as an unlock's deadline, since an automation may open a door on a notice too.
constexpr auto kMqttNoticeLife = std::chrono::seconds(2);
constexpr size_t kMaxMqttNotices = 64;

struct MqttDoor {
  MqttBroker broker;
  std::string name;
  std::string topic;             // The door's topics are below it.
  std::string discovery_prefix;  // Empty for no discovery.
  bool unlocks = true;
};

// Home Assistant's discovery message for an `event` entity. Its template discards any message that
// arrives after its expires_at.
std::string DiscoveryJson(const MqttDoor& door, const std::string& entity, const char* name,
                          const std::vector<std::string>& event_types) {
  return JsonText({
      {"name", name},
      {"unique_id", door.broker.client_id + "_" + entity},
      {"state_topic", door.topic + "/" + entity},
      {"availability_topic", door.broker.availability_topic},
      {"event_types", event_types},
      {"value_template",
       "{{ value if as_timestamp(value_json.expires_at) > as_timestamp(now()) else '' }}"},
      {"device",
       {{"identifiers", nlohmann::json::array({door.broker.client_id})},
        {"name", door.name},
        {"manufacturer", "Lintel"},
        {"model", "lintel-door"}}},
      {"origin", nlohmann::json::object({{"name", "lintel-door"}})},
  });
}

class MqttLock final : public Lock {
 public:
  explicit MqttLock(MqttDoor door) : door_(std::move(door)) {}

  std::string Kind() const override { return "mqtt"; }
  bool Unlocks() const override { return door_.unlocks; }
  absl::Status Health() const override { return health_.Get(); }

  absl::Status Unlock(const DoorEvent& match, steady_clock::time_point deadline) override {
    if (!door_.unlocks) return absl::FailedPreconditionError("mqtt-unlock is off.");
    return mailbox_.Deliver(Payload(EventJson(match), "unlock", deadline), deadline, health_);
  }

  void Notify(const DoorEvent& decision, bool unlocked) override {
    const auto deadline = steady_clock::now() + kMqttNoticeLife;
    nlohmann::json fields = EventJson(decision);
    fields["unlocked"] = unlocked;
    const char* type = decision.decision == "MATCH" ? "match" : "refusal";
    const std::lock_guard lock(notices_mutex_);
    if (notices_.size() == kMaxMqttNotices) notices_.pop_front();
    notices_.push_back({Payload(std::move(fields), type, deadline), deadline});
    mailbox_.Wake();
  }

 private:
  struct Notice {
    std::string payload;
    steady_clock::time_point deadline;
  };

  static std::string Payload(nlohmann::json fields, const char* type,
                             steady_clock::time_point deadline) {
    fields["event_type"] = type;
    fields["expires_at"] = TimeText(deadline);
    return JsonText(fields);
  }

  void KeepConnected(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      health_.Set(ServeOneConnection(stop));
      PauseUnlessStopped(stop, std::chrono::seconds(1));
    }
  }

  absl::Status ServeOneConnection(const std::stop_token& stop) {
    MqttSession session(door_.broker);
    RETURN_IF_ERROR(session.Connect());
    RETURN_IF_ERROR(Announce(session));
    for (bool last = false; !last;) {
      last = stop.stop_requested();  // One more round, for the last decision's notice.
      // Publish only just after the broker has answered. A frozen broker's kernel would buffer the
      // message, and the broker would deliver it late when it wakes.
      RETURN_IF_ERROR(session.RoundTrip(steady_clock::now() + kBrokerTimeout));
      health_.Set(absl::OkStatus());
      RETURN_IF_ERROR(PublishUnlock(session));
      RETURN_IF_ERROR(PublishNotices(session));
      mailbox_.Wait(stop, kBrokerCheckInterval);
    }
    return absl::CancelledError("Stopped.");
  }

  absl::Status Announce(MqttSession& session) const {
    if (door_.discovery_prefix.empty()) return absl::OkStatus();
    const std::string node = door_.discovery_prefix + "/event/" + door_.broker.client_id;
    // An empty description removes the entity.
    RETURN_IF_ERROR(session.PublishRetained(
        node + "/unlock/config",
        door_.unlocks ? DiscoveryJson(door_, "unlock", "Unlock", {"unlock"}) : ""));
    return session.PublishRetained(
        node + "/decision/config",
        DiscoveryJson(door_, "decision", "Decision", {"match", "refusal"}));
  }

  absl::Status PublishUnlock(MqttSession& session) {
    const auto unlock = mailbox_.Take();
    if (!unlock) return absl::OkStatus();
    unlock->sent = true;
    RETURN_IF_ERROR(
        session.PublishOnce(door_.topic + "/unlock", unlock->message, unlock->deadline));
    RETURN_IF_ERROR(session.RoundTrip(unlock->deadline));
    unlock->outcome.set_value(absl::OkStatus());
    return absl::OkStatus();
  }

  absl::Status PublishNotices(MqttSession& session) {
    std::deque<Notice> notices;
    {
      const std::lock_guard lock(notices_mutex_);
      notices.swap(notices_);
    }
    if (notices.empty()) return absl::OkStatus();
    for (const Notice& notice : notices) {
      if (steady_clock::now() >= notice.deadline) continue;
      RETURN_IF_ERROR(
          session.PublishOnce(door_.topic + "/decision", notice.payload, notice.deadline));
    }
    return session.RoundTrip(steady_clock::now() + kBrokerTimeout);
  }

  const MqttDoor door_;
  LockHealth health_;
  UnlockMailbox<std::string> mailbox_;
  std::mutex notices_mutex_;
  std::deque<Notice> notices_;
  std::jthread thread_{[this](const std::stop_token& stop) { KeepConnected(stop); }};
};

absl::StatusOr<std::string> ReadTopicPrefix(const Settings& settings, const std::string& key,
                                            std::string_view fallback) {
  std::string prefix = setting::Text(settings, key, fallback);
  if (prefix.size() <= 256 && std::ranges::all_of(prefix, absl::ascii_isprint) &&
      prefix.find_first_of("+#$") == std::string::npos && !prefix.ends_with('/')) {
    return prefix;
  }
  return setting::Wrong(key, R"(must be at most 256 ASCII characters, with no "+", "#" or "$", )"
                             R"(and no "/" at the end.)");
}

absl::StatusOr<MqttBroker> ReadBroker(const Settings& settings, const std::string& topic) {
  MqttBroker broker{.ca_file = setting::Text(settings, "mqtt-ca-file"),
                    .availability_topic = topic + "/availability"};
  PeerUrl& url = broker.url;
  ASSIGN_OR_RETURN(url, ParsePeerUrl("mqtt-url", setting::Text(settings, "mqtt-url"), "mqtt"));
  if (url.Target() != "/") {
    return setting::Wrong("mqtt-url", "must have no path. Use mqtt-topic.");
  }
  if (url.port.empty()) url.port = url.Tls() ? "8883" : "1883";
  url.username = setting::Text(settings, "mqtt-username", url.username);
  ASSIGN_OR_RETURN(const std::string password, setting::Secret(settings, "mqtt-password-file"));
  if (!password.empty()) url.password = password;
  if (url.username.empty() && !url.password.empty()) {
    return setting::Wrong("mqtt-username", "is needed with a password.");
  }
  if (!broker.ca_file.empty() && (!url.Tls() || !ReadSmallFile(broker.ca_file).ok())) {
    return setting::Wrong("mqtt-ca-file", "must name a readable file, and needs mqtts://.");
  }
  // The client id is the same at every start, so that the broker ends an earlier connection, and
  // publishes its "offline", before this one says "online". It has 22 letters and digits, which
  // every broker must accept.
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(topic.data()), topic.size(),
         reinterpret_cast<unsigned char*>(hash.data()));
  broker.client_id = "lintel" + absl::BytesToHexString(hash.substr(0, 8));
  return broker;
}

}  // namespace

OpenedLock OpenMqttLock(const std::string& door_name, const Settings& settings) {
  MqttDoor door{.name = door_name};
  ASSIGN_OR_RETURN(door.topic, ReadTopicPrefix(settings, "mqtt-topic", "lintel"));
  door.topic += "/" + PercentEncoded(door_name);
  ASSIGN_OR_RETURN(door.discovery_prefix,
                   ReadTopicPrefix(settings, "mqtt-discovery", "homeassistant"));
  if (door.discovery_prefix == "no") door.discovery_prefix.clear();
  ASSIGN_OR_RETURN(door.unlocks, setting::YesOrNo(settings, "mqtt-unlock", true));
  ASSIGN_OR_RETURN(door.broker, ReadBroker(settings, door.topic));
  return std::make_unique<MqttLock>(std::move(door));
}

}  // namespace lintel::door
