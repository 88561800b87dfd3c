#include "client/door/locks/osdp_session.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <sys/random.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/files.h"

// NOLINTBEGIN(readability-identifier-naming): these replace weak symbols of LibOSDP.

// LibOSDP's version is an unseeded rand(), so every run would use the same nonces.
extern "C" uint32_t rand_u32() {
  uint32_t value = 0;
  LINTEL_CHECK(getrandom(&value, sizeof value, 0) == sizeof value);
  return value;
}

// LibOSDP's version reads the wall clock, so setting the time would end the session.
extern "C" uint64_t osdp_millis_now() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

// NOLINTEND(readability-identifier-naming)

namespace lintel::door {
namespace {

using std::chrono::steady_clock;

constexpr auto kPanelSilence = std::chrono::seconds(3);
// A panel waits 200 ms for a reply, so input that has waited longer is discarded.
constexpr auto kStaleInput = std::chrono::milliseconds(250);
constexpr size_t kLongestOsdpFrame = 256;

// Reply codes and security block types, from the standard.
constexpr uint8_t kOsdpNak = 0x41;
constexpr uint8_t kOsdpOutOfSequence = 0x04;
constexpr uint8_t kOsdpCard = 0x50;
constexpr uint8_t kOsdpHandshake = 0x76;
constexpr uint8_t kOsdpSigned = 0x16;
constexpr uint8_t kOsdpEncrypted = 0x18;

struct OsdpReply {
  uint8_t security = 0;
  uint8_t code = 0;
  uint8_t first_data_byte = 0;
};

// A frame is an optional 0xFF, then start, address, length (2) and control, a security block of
// length and type if control says so, and the reply's code.
OsdpReply ParseOsdpReply(std::span<const uint8_t> frame) {
  if (frame[0] == 0xFF) frame = frame.subspan(1);
  if ((frame[4] & 0x08) == 0) return {.code = frame[5], .first_data_byte = frame[6]};
  return {.security = frame[6], .code = frame[5 + frame[5]]};
}

// Claims an LED and a buzzer, since some panels mark a reader as faulty if it refuses those
// commands.
constexpr std::array kReaderCapabilities = {
    osdp_pd_cap{OSDP_PD_CAP_CARD_DATA_FORMAT, 1, 0},
    osdp_pd_cap{OSDP_PD_CAP_READER_LED_CONTROL, 4, 1},
    osdp_pd_cap{OSDP_PD_CAP_READER_AUDIBLE_OUTPUT, 2, 1},
    osdp_pd_cap{OSDP_PD_CAP_SENTINEL, 0, 0},
};

OsdpSession& SessionOf(void* self) { return *static_cast<OsdpSession*>(self); }

}  // namespace

OsdpSession::OsdpSession(const SerialPort& port, OsdpIdentity& identity)
    : port_(port), identity_(identity) {
  // LibOSDP would log each bad frame, many times a second. Health() says what matters.
  static std::once_flag silenced;
  std::call_once(
      silenced, osdp_set_log_callback, +[](int, int, const char*, const char*, unsigned long) {});

  osdp_channel channel{
      .data = this,
      .recv = [](void* self, uint8_t* bytes,
                 int size) { return SessionOf(self).Receive({bytes, bytes + size}); },
      .send = [](void* self, uint8_t* bytes,
                 int size) { return SessionOf(self).Send({bytes, bytes + size}) ? size : -1; },
      .flush = [](void* self) { SessionOf(self).port_.DiscardInput(); }};
  const bool keyed = !identity.key.empty();
  const osdp_pd_info_t info{
      .baud_rate = static_cast<uint32_t>(identity.baud),
      .address = identity.address,
      .flags = static_cast<uint32_t>(OSDP_FLAG_ENABLE_NOTIFICATION |
                                     (keyed ? OSDP_FLAG_ENFORCE_SECURE : OSDP_FLAG_INSTALL_MODE)),
      .id = {.version = 1, .model = 1, .serial_number = 1, .firmware_version = 0x010000},
      .cap = kReaderCapabilities.data(),
      .scbk = keyed ? reinterpret_cast<const uint8_t*>(identity.key.data()) : nullptr};
  context_ = osdp_pd_setup(&channel, &info);
  LINTEL_CHECK(context_ != nullptr);
  osdp_pd_set_command_callback(
      context_,
      [](void* self, osdp_cmd* command) { return SessionOf(self).HandleCommand(*command); }, this);
  // LibOSDP requires this callback. It says only that a card was written, not that the panel read
  // it, so it is ignored.
  osdp_pd_set_event_completion_callback(
      context_, [](void*, osdp_event*, osdp_completion_status) {}, nullptr);
}

OsdpSession::~OsdpSession() { osdp_pd_teardown(context_); }

bool OsdpSession::Refresh() {
  if (card_ && (card_->sent ? steady_clock::now() >= card_->deadline : !card_->InTime()))
    DropCard();
  const auto now = steady_clock::now();
  if (now - std::exchange(last_refresh_, now) > kStaleInput) port_.DiscardInput();
  do {
    osdp_pd_refresh(context_);
  } while (!replay_.empty());
  if (card_ && !secure_) DropCard();
  return !withheld_;
}

void OsdpSession::Present(Card card) {
  card_ = std::move(card);
  const CardBits& bits = card_->message;
  card_event_ = {.type = OSDP_EVENT_CARDREAD};
  card_event_.cardread = {.format = OSDP_CARD_FMT_RAW_WIEGAND,
                          .length = static_cast<uint16_t>(bits.size())};
  for (size_t i = 0; i < bits.size(); ++i) {
    if (bits[i]) card_event_.cardread.data[i / 8] |= 0x80 >> (i % 8);
  }
  LINTEL_CHECK(osdp_pd_submit_event(context_, &card_event_) == 0);
}

void OsdpSession::DropCard() {
  osdp_pd_flush_events(context_);
  card_ = nullptr;
}

int OsdpSession::Receive(std::span<uint8_t> bytes) {
  int size = static_cast<int>(std::min(bytes.size(), replay_.size()));
  std::copy_n(replay_.begin(), size, bytes.begin());
  replay_.erase(replay_.begin(), replay_.begin() + size);
  if (size == 0) size = port_.Read(bytes);
  if (first_command_.size() > kLongestOsdpFrame) first_command_.clear();
  if (resync_tries_left_ > 0)
    first_command_.insert(first_command_.end(), bytes.begin(), bytes.begin() + size);
  return size;
}

bool OsdpSession::Send(std::span<const uint8_t> frame) {
  const OsdpReply reply = ParseOsdpReply(frame);
  // A new session starts out of sequence, and some panels ignore such a reader for minutes. Each
  // NAK advances LibOSDP's sequence number, so suppress the NAK and feed it the command again until
  // the numbers agree. The panel then hears only that there is no Secure Channel, and opens one at
  // once.
  if (resync_tries_left_ > 0 && reply.code == kOsdpNak &&
      reply.first_data_byte == kOsdpOutOfSequence) {
    --resync_tries_left_;
    replay_ = std::exchange(first_command_, {});
    return true;
  }
  resync_tries_left_ = 0;
  last_reply_ = steady_clock::now();
  if (reply.code == kOsdpCard) {
    // Let through only the current card: either its first frame, or a repeat of the frame that was
    // sent for it. A repeat while it is unsent would be an earlier person's card.
    const bool repeat = std::ranges::equal(frame, last_card_frame_);
    if (!card_ || !card_->InTime() || repeat != card_->sent || !secure_ ||
        reply.security != kOsdpEncrypted) {
      withheld_ = true;
      return false;
    }
    last_card_frame_.assign(frame.begin(), frame.end());
    card_->sent = true;
  } else if (reply.code == kOsdpHandshake) {
    handshake_unfinished_ = true;
  } else if (secure_ && reply.code != kOsdpNak &&
             (reply.security == kOsdpSigned || reply.security == kOsdpEncrypted)) {
    handshake_unfinished_ = false;
    last_secure_reply_ = last_reply_;
    // Each command's MAC depends on the reply before it, so this valid command proves that the
    // panel got the card.
    if (card_ && card_->sent) std::exchange(card_, nullptr)->outcome.set_value(absl::OkStatus());
  }
  return port_.Write(frame);
}

int OsdpSession::HandleCommand(osdp_cmd& command) {
  switch (command.id) {
    case OSDP_CMD_NOTIFICATION:
      if (command.notif.type == OSDP_NOTIFICATION_SC_STATUS) {
        secure_ = command.notif.sc_status.active && !command.notif.sc_status.scbk_d;
      }
      return 0;
    case OSDP_CMD_KEYSET: {
      const std::string key(command.keyset.data, command.keyset.data + command.keyset.length);
      key_saved_ = WritePrivateFile(identity_.key_file, absl::BytesToHexString(key) + "\n");
      if (!key_saved_.ok()) return -1;
      identity_.key = key;
      return 0;
    }
    case OSDP_CMD_COMSET:  // Keeps the configured address and baud rate.
      command.comset = {.address = static_cast<uint8_t>(identity_.address),
                        .baud_rate = static_cast<uint32_t>(identity_.baud)};
      return 0;
    case OSDP_CMD_STATUS:  // No tamper, no power failure, and nothing attached.
      command.status = {.type = command.status.type,
                        .nr_entries = command.status.type == OSDP_STATUS_REPORT_LOCAL ? 2 : 0};
      return 0;
    case OSDP_CMD_LED:
    case OSDP_CMD_BUZZER:
    case OSDP_CMD_COMSET_DONE:
      return 0;
    default:
      return -1;
  }
}

absl::Status OsdpSession::Health() const {
  const auto recently = steady_clock::now() - kPanelSilence;
  if (secure_ && last_secure_reply_ > recently) return absl::OkStatus();
  if (!key_saved_.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("The panel's new key was refused. ", key_saved_.message()));
  }
  if (last_reply_ <= recently && !handshake_unfinished_) {
    return absl::UnavailableError(absl::StrCat("No panel is polling address ", identity_.address,
                                               " at ", identity_.baud,
                                               " baud. Check both in the panel, and the wiring."));
  }
  return absl::UnavailableError(
      identity_.key.empty()
          ? "The panel has installed no key yet. Turn on its Secure Channel for this reader."
          : "The panel has no Secure Channel with this reader. Turn it on there, with the key "
            "that is in osdp-key-file.");
}

}  // namespace lintel::door
