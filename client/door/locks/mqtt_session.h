#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "client/door/locks/lock.h"
#include "client/door/locks/url.h"

struct mosquitto;

namespace lintel::door {

struct MqttBroker {
  PeerUrl url;  // With the port, username and password to use.
  std::string ca_file;
  std::string client_id;
  std::string availability_topic;
};

// One MQTT 5 connection. It never reconnects, and what it has not sent dies with it, so nothing is
// carried over to the next. Not thread-safe. After an error, destroy it.
class MqttSession {
 public:
  explicit MqttSession(const MqttBroker& broker);
  MqttSession(const MqttSession&) = delete;
  MqttSession& operator=(const MqttSession&) = delete;
  // Closes without a DISCONNECT, so that the broker publishes the will message, "offline".
  ~MqttSession();

  // Connects, and publishes "online".
  absl::Status Connect();

  // Waits until the broker has read all that was sent, which also shows that it is awake.
  absl::Status RoundTrip(std::chrono::steady_clock::time_point deadline);

  absl::Status PublishRetained(const std::string& topic, const std::string& payload);

  // At QoS 0, unretained, and with an expiry for a broker that holds messages for absent clients.
  absl::Status PublishOnce(const std::string& topic, const std::string& payload,
                           std::chrono::steady_clock::time_point deadline);

 private:
  absl::Status Ping();
  // Runs the connection until the broker acknowledges `awaited_id_`.
  absl::Status AwaitAnswer(std::chrono::steady_clock::time_point deadline);
  absl::Status StatusOf(int error) const;
  void Answered(int message_id, int reason);

  const MqttBroker& broker_;
  mosquitto* client_ = nullptr;
  int awaited_id_ = 0;         // A packet id, or 0 for the CONNECT.
  std::optional<int> answer_;  // An MQTT reason code.
};

}  // namespace lintel::door
