#include <sodium.h>

#include <filesystem>
#include <optional>
#include <thread>

#include "client/door/locks/kinds.h"
#include "client/door/locks/osdp_session.h"
#include "client/door/locks/pause.h"
#include "client/door/locks/settings.h"
#include "core/base/error.h"

namespace lintel::door {
namespace {

class OsdpReader final : public Lock {
 public:
  OsdpReader(std::string path, OsdpIdentity identity, CardFormat format)
      : path_(std::move(path)), identity_(std::move(identity)), format_(std::move(format)) {}

  std::string Kind() const override { return "osdp"; }
  bool Unlocks() const override { return true; }
  void Notify(const DoorEvent&, bool) override {}
  absl::Status Health() const override { return health_.Get(); }

  absl::Status Unlock(const DoorEvent& match,
                      std::chrono::steady_clock::time_point deadline) override {
    ASSIGN_OR_RETURN(CardBits bits, format_.Encode(match.cards));
    return mailbox_.Deliver(std::move(bits), deadline, health_);
  }

 private:
  void KeepAnswering(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      health_.Set(AnswerWhilePortLasts(stop));
      PauseUnlessStopped(stop, std::chrono::milliseconds(250));
    }
  }

  absl::Status AnswerWhilePortLasts(const std::stop_token& stop) {
    ASSIGN_OR_RETURN(const auto port, SerialPort::Open(path_, identity_.baud));
    std::optional<OsdpSession> session(std::in_place, *port, identity_);
    while (!stop.stop_requested() && port->Wait(std::chrono::milliseconds(25))) {
      // Answer waiting polls before taking a card, so that a card only ever answers a fresh poll
      // from a running panel.
      if (!session->Refresh()) session.emplace(*port, identity_);
      health_.Set(session->Health());
      if (!session->ReadyForCard()) continue;
      if (auto card = mailbox_.Take()) session->Present(std::move(card));
    }
    return absl::UnavailableError(path_ + " has gone. Check the adapter.");
  }

  const std::string path_;
  OsdpIdentity identity_;  // Only the thread uses it.
  const CardFormat format_;
  LockHealth health_;
  UnlockMailbox<CardBits> mailbox_;
  std::jthread thread_{[this](const std::stop_token& stop) { KeepAnswering(stop); }};
};

// The Secure Channel key, or empty if the panel is to install one.
absl::StatusOr<std::string> ReadOsdpKey(const Settings& settings) {
  const std::string path = setting::Text(settings, "osdp-key-file");
  if (path.empty()) {
    return setting::Wrong("osdp-key-file", "is needed: cards are sent only in a Secure Channel.");
  }
  ASSIGN_OR_RETURN(const bool install, setting::YesOrNo(settings, "osdp-install", false));
  std::error_code error;
  if (install && !std::filesystem::exists(path, error) && !error) return "";

  ASSIGN_OR_RETURN(const std::string hex, setting::Secret(settings, "osdp-key-file"));
  std::string key(16, '\0');
  if (hex.size() != 2 * key.size() ||
      sodium_hex2bin(reinterpret_cast<unsigned char*>(key.data()), key.size(), hex.data(),
                     hex.size(), nullptr, nullptr, nullptr) != 0) {
    return setting::Wrong("osdp-key-file", "must hold 32 hex digits. Try `openssl rand -hex 16`.");
  }
  if (key == std::string(16, '\0') || key == "0123456789:;<=>?") {
    return setting::Wrong("osdp-key-file",
                          "holds zeros or OSDP's published key. Try `openssl rand -hex 16`.");
  }
  return key;
}

}  // namespace

OpenedLock OpenOsdpReader(const std::string&, const Settings& settings) {
  OsdpIdentity identity{.key_file = setting::Text(settings, "osdp-key-file")};
  ASSIGN_OR_RETURN(identity.address, setting::Integer(settings, "osdp-address", 0, 0, 126));
  const auto baud = setting::Integer(settings, "osdp-baud", 9600, 9600, 230400);
  if (!baud.ok() || !SerialPort::IsOsdpBaud(*baud)) {
    return setting::Wrong("osdp-baud", "must be 9600, 19200, 38400, 57600, 115200 or 230400.");
  }
  identity.baud = static_cast<int>(*baud);
  ASSIGN_OR_RETURN(identity.key, ReadOsdpKey(settings));
  ASSIGN_OR_RETURN(CardFormat format, CardFormat::Read(settings));
  return std::make_unique<OsdpReader>(setting::Text(settings, "osdp-port"), std::move(identity),
                                      std::move(format));
}

}  // namespace lintel::door
