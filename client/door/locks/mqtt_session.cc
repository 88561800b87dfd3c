#include "client/door/locks/mqtt_session.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>

#include <system_error>

#include "client/door/locks/tcp.h"
#include "core/base/error.h"

namespace lintel::door {
namespace {

using std::chrono::steady_clock;

constexpr int kKeepAliveSeconds = 5;
constexpr auto kMqttConnectTimeout = std::chrono::seconds(3);

MqttSession& MqttSessionOf(void* self) { return *static_cast<MqttSession*>(self); }

}  // namespace

MqttSession::MqttSession(const MqttBroker& broker) : broker_(broker) {
  static const int initialised = mosquitto_lib_init();
  client_ = mosquitto_new(broker.client_id.c_str(), /*clean_session=*/true, this);
  LINTEL_CHECK(initialised == MOSQ_ERR_SUCCESS && client_ != nullptr);
  mosquitto_int_option(client_, MOSQ_OPT_PROTOCOL_VERSION, MQTT_PROTOCOL_V5);
  mosquitto_int_option(client_, MOSQ_OPT_TCP_NODELAY, 1);
  mosquitto_connect_callback_set(
      client_, [](mosquitto*, void* self, int reason) { MqttSessionOf(self).Answered(0, reason); });
  mosquitto_unsubscribe_callback_set(
      client_, [](mosquitto*, void* self, int id) { MqttSessionOf(self).Answered(id, 0); });
  mosquitto_publish_v5_callback_set(
      client_, [](mosquitto*, void* self, int id, int reason, const mosquitto_property*) {
        MqttSessionOf(self).Answered(id, reason);
      });
}

MqttSession::~MqttSession() { mosquitto_destroy(client_); }

absl::Status MqttSession::Connect() {
  const PeerUrl& url = broker_.url;
  const char* availability = broker_.availability_topic.c_str();
  const std::string offline = "offline";
  const std::string online = "online";
  RETURN_IF_ERROR(
      StatusOf(mosquitto_will_set(client_, availability, offline.size(), offline.data(), 1, true)));
  if (!url.username.empty()) {
    RETURN_IF_ERROR(StatusOf(mosquitto_username_pw_set(
        client_, url.username.c_str(), url.password.empty() ? nullptr : url.password.c_str())));
  }
  if (url.Tls()) {
    const bool own = !broker_.ca_file.empty();
    RETURN_IF_ERROR(
        StatusOf(mosquitto_tls_set(client_, own ? broker_.ca_file.c_str() : nullptr,
                                   own ? nullptr : "/etc/ssl/certs", nullptr, nullptr, nullptr)));
  }
  const std::string host(absl::StripSuffix(absl::StripPrefix(url.host, "["), "]"));
  RETURN_IF_ERROR(StatusOf(
      mosquitto_connect_async(client_, host.c_str(), std::stoi(url.port), kKeepAliveSeconds)));
  DiscardUnsentOnClose(mosquitto_socket(client_));
  const auto deadline = steady_clock::now() + kMqttConnectTimeout;
  RETURN_IF_ERROR(AwaitAnswer(deadline));

  // At QoS 1, because a broker tells nobody when its access rules drop a message of QoS 0.
  RETURN_IF_ERROR(StatusOf(mosquitto_publish(client_, &awaited_id_, availability, online.size(),
                                             online.data(), 1, true)));
  return AwaitAnswer(deadline);
}

// libmosquitto cannot send a ping on request. An UNSUBSCRIBE from a topic that we never subscribed
// to serves as one, since the broker must acknowledge it.
absl::Status MqttSession::Ping() {
  return StatusOf(mosquitto_unsubscribe(client_, &awaited_id_, broker_.availability_topic.c_str()));
}

absl::Status MqttSession::RoundTrip(steady_clock::time_point deadline) {
  StopResendingAt(mosquitto_socket(client_), deadline);
  RETURN_IF_ERROR(Ping());
  return AwaitAnswer(deadline);
}

absl::Status MqttSession::PublishRetained(const std::string& topic, const std::string& payload) {
  return StatusOf(
      mosquitto_publish(client_, nullptr, topic.c_str(), payload.size(), payload.data(), 0, true));
}

absl::Status MqttSession::PublishOnce(const std::string& topic, const std::string& payload,
                                      steady_clock::time_point deadline) {
  StopResendingAt(mosquitto_socket(client_), deadline);
  const auto left = std::chrono::floor<std::chrono::seconds>(deadline - steady_clock::now());
  mosquitto_property* expiry = nullptr;
  mosquitto_property_add_int32(&expiry, MQTT_PROP_MESSAGE_EXPIRY_INTERVAL,
                               std::max<int64_t>(left.count(), 1));
  // If the broker freezes now, we reset the connection at the deadline, but on waking it can still
  // read this message. So a ping goes first, in the same TCP segment. The broker fails to write its
  // answer, and drops the connection before it reads the message.
  HoldWrites(mosquitto_socket(client_), true);
  absl::Status status = Ping();
  if (status.ok()) {
    status = StatusOf(mosquitto_publish_v5(client_, nullptr, topic.c_str(), payload.size(),
                                           payload.data(), 0, false, expiry));
  }
  HoldWrites(mosquitto_socket(client_), false);
  mosquitto_property_free_all(&expiry);
  return status;
}

void MqttSession::Answered(int message_id, int reason) {
  if (message_id == awaited_id_) answer_ = reason;
}

absl::Status MqttSession::AwaitAnswer(steady_clock::time_point deadline) {
  answer_.reset();
  while (!answer_) {
    if (steady_clock::now() >= deadline) {
      return absl::UnavailableError(absl::StrCat("The broker at ", broker_.url.Address(),
                                                 " does not answer. Check that it is running."));
    }
    const int error = mosquitto_loop(client_, /*timeout=*/10, /*max_packets=*/1);
    if (!answer_) RETURN_IF_ERROR(StatusOf(error));
  }
  if (*answer_ < MQTT_RC_UNSPECIFIED) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "The broker at ", broker_.url.Address(), " refused: ", mosquitto_reason_string(*answer_),
      ". Check the password, and that this user may write the door's topics."));
}

absl::Status MqttSession::StatusOf(int error) const {
  if (error == MOSQ_ERR_SUCCESS) return absl::OkStatus();
  const std::string cause =
      error == MOSQ_ERR_ERRNO ? std::generic_category().message(errno) : mosquitto_strerror(error);
  return absl::UnavailableError(absl::StrCat(
      "No connection to the broker at ", broker_.url.Address(), ": ", absl::StripSuffix(cause, "."),
      ". Check that it is running",
      broker_.url.Tls() ? ", and that its certificate has that name and is from mqtt-ca-file."
                        : "."));
}

}  // namespace lintel::door
