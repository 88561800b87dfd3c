#pragma once

#include <osdp.h>

#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "client/door/locks/card_format.h"
#include "client/door/locks/serial_port.h"
#include "client/door/locks/unlock_mailbox.h"

namespace lintel::door {

struct OsdpIdentity {
  int address = 0;
  int baud = 0;
  std::string key;  // 16 bytes. Empty while the panel has yet to install one.
  std::string key_file;
};

// Answers a panel as a card reader, through LibOSDP. Not thread-safe.
//
// A reader speaks only when polled, and a card is the reply to a poll. If the panel misses a reply
// it asks for it again, however much later, and LibOSDP repeats it. So every reply passes through
// Send(), which lets a card out only in time and encrypted.
class OsdpSession {
 public:
  using Card = UnlockMailbox<CardBits>::Pending;

  // Stores in `identity`, and in its file, a key that the panel sets.
  OsdpSession(const SerialPort& port, OsdpIdentity& identity);
  OsdpSession(const OsdpSession&) = delete;
  OsdpSession& operator=(const OsdpSession&) = delete;
  ~OsdpSession();

  // Answers what the panel has sent. Call it at least every 50 ms. False if a reply was withheld,
  // which breaks the Secure Channel's MAC chain: start a new session.
  bool Refresh();

  bool ReadyForCard() const { return secure_ && !card_; }

  // Sets the card's outcome when the panel acknowledges it. Needs ReadyForCard().
  void Present(Card card);

  absl::Status Health() const;

 private:
  int Receive(std::span<uint8_t> bytes);
  bool Send(std::span<const uint8_t> frame);
  int HandleCommand(osdp_cmd& command);
  void DropCard();

  const SerialPort& port_;
  OsdpIdentity& identity_;
  osdp_t* context_ = nullptr;
  bool secure_ = false;  // A Secure Channel is up, and not under OSDP's default install key.
  bool withheld_ = false;
  bool handshake_unfinished_ = false;
  absl::Status key_saved_;
  std::chrono::steady_clock::time_point last_refresh_, last_reply_, last_secure_reply_;

  // For catching up with the sequence number of a panel that was talking to an earlier session. See
  // Send().
  int resync_tries_left_ = 3;
  std::vector<uint8_t> first_command_, replay_;

  Card card_;
  osdp_event card_event_{};  // LibOSDP points at it while it is queued.
  std::vector<uint8_t> last_card_frame_;
};

}  // namespace lintel::door
