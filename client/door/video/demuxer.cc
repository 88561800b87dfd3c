#include "client/door/video/demuxer.h"

#include <fmt/core.h>

#include <mutex>
#include <thread>
#include <utility>

#include "core/base/error.h"

extern "C" {
#include <libavdevice/avdevice.h>
#include <libavformat/avformat.h>
}

namespace lintel::door {
namespace {

constexpr Span kTimeToConnect = std::chrono::seconds(5);
constexpr Span kSilenceOfAFrozenCamera = std::chrono::seconds(3);
// MJPEG has no timestamps to show that the frames after a pause are old, so a shorter pause must
// end the connection, and with it whatever was buffered.
constexpr Span kSilenceOfFrozenMjpeg = std::chrono::seconds(1);
constexpr Span kDevicePoll = std::chrono::milliseconds(5);

void StartLibav() {
  av_log_set_level(AV_LOG_QUIET);  // Its messages quote URLs, passwords and all.
  avformat_network_init();
  avdevice_register_all();
}

// Sets the options for this kind of source, and returns its format's name unless that is probed.
const char* Configure(const Source& source, AVDictionary** options) {
  const auto set = [&](const char* key, const char* value) { av_dict_set(options, key, value, 0); };
  switch (source.kind) {
    case Source::Kind::kRtsp:
      set("protocol_whitelist", "tcp");
      set("rtsp_transport", "tcp");  // UDP loses packets, which smears faces.
      set("allowed_media_types", "video");
      return "rtsp";
    case Source::Kind::kMjpeg:
      set("protocol_whitelist", "http,https,tcp,tls");
      set("tls_verify", "1");
      if (!source.ca_file.empty()) set("ca_file", source.ca_file.c_str());
      return "mpjpeg";
    case Source::Kind::kV4l2:
      return "video4linux2";
    case Source::Kind::kFile:
      set("protocol_whitelist", "file");
      return nullptr;
  }
  return nullptr;
}

// A V4L2 packet points into the device's own buffers, which are freed when it is closed.
void CopyOutOfDevice(AVPacket& packet) {
  AVBufferRef* lent = std::exchange(packet.buf, nullptr);
  LINTEL_CHECK(av_packet_make_refcounted(&packet) == 0);
  av_buffer_unref(&lent);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Demuxer>> Demuxer::Open(const Source& source, std::stop_token stop) {
  static std::once_flag started;
  std::call_once(started, StartLibav);
  std::unique_ptr<Demuxer> demuxer(new Demuxer(source.kind, std::move(stop)));
  RETURN_IF_ERROR(demuxer->Connect(source));
  return demuxer;
}

Demuxer::~Demuxer() {
  deadline_ = Clock::now() + std::chrono::milliseconds(200);  // For RTSP's TEARDOWN.
  avformat_close_input(&format_);
}

absl::Status Demuxer::Connect(const Source& source) {
  const bool file = kind_ == Source::Kind::kFile;
  format_ = avformat_alloc_context();
  format_->interrupt_callback = {
      [](void* self) { return static_cast<Demuxer*>(self)->Interrupted() ? 1 : 0; }, this};
  // A V4L2 read ignores the interrupt callback, so it is polled instead.
  if (kind_ == Source::Kind::kV4l2) format_->flags |= AVFMT_FLAG_NONBLOCK;
  deadline_ = Clock::now() + kTimeToConnect;

  AVDictionary* options = nullptr;
  const char* name = Configure(source, &options);
  const std::string url = (file ? "file:" : "") + source.location;
  int result = avformat_open_input(
      &format_, url.c_str(), name != nullptr ? av_find_input_format(name) : nullptr, &options);
  av_dict_free(&options);
  // Only a file is probed. A camera's headers say enough, and probing would delay its first frames
  // by two seconds.
  if (result >= 0 && file) result = avformat_find_stream_info(format_, nullptr);
  if (result < 0) return ErrorFor(result);

  for (unsigned i = 0; i < format_->nb_streams && stream_ == nullptr; ++i) {
    AVStream* stream = format_->streams[i];
    if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
        (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0) {
      stream_ = stream;
    }
  }
  return stream_ != nullptr ? absl::OkStatus() : absl::NotFoundError("It has no video.");
}

absl::StatusOr<Packet> Demuxer::Read() {
  std::shared_ptr<AVPacket> packet(av_packet_alloc(),
                                   [](AVPacket* done) { av_packet_free(&done); });
  if (!got_video_) deadline_ = Clock::now() + kTimeToConnect;
  while (true) {
    const int result = av_read_frame(format_, packet.get());
    if (result == AVERROR_EOF && kind_ == Source::Kind::kFile) return nullptr;
    // Checked even if a packet came: if this process was paused, the packet may be old.
    if (Interrupted()) return ErrorFor(AVERROR_EXIT);
    if (result == AVERROR(EAGAIN)) {
      std::this_thread::sleep_for(kDevicePoll);
    } else if (result < 0) {
      return ErrorFor(result);
    } else if (packet->stream_index == stream_->index) {
      got_video_ = true;
      deadline_ = Clock::now() +
                  (kind_ == Source::Kind::kMjpeg ? kSilenceOfFrozenMjpeg : kSilenceOfAFrozenCamera);
      if (kind_ == Source::Kind::kV4l2) CopyOutOfDevice(*packet);
      return packet;
    }
    av_packet_unref(packet.get());
  }
}

bool Demuxer::Interrupted() const {
  return stop_.stop_requested() || (kind_ != Source::Kind::kFile && Clock::now() > deadline_);
}

absl::Status Demuxer::ErrorFor(int error) const {
  char cause[AV_ERROR_MAX_STRING_SIZE] = {};
  av_strerror(error, cause, sizeof cause);
  if (kind_ == Source::Kind::kFile) {
    return absl::InvalidArgumentError(fmt::format("It cannot be read as a video: {}.", cause));
  }
  if (Interrupted()) {
    return absl::UnavailableError(got_video_ ? "It has frozen: no more video arrives."
                                             : "It does not answer. Check its address and power.");
  }
  if (got_video_) return absl::UnavailableError(fmt::format("Its stream broke off: {}.", cause));
  if (error == AVERROR_HTTP_UNAUTHORIZED || error == AVERROR_HTTP_FORBIDDEN) {
    return absl::UnauthenticatedError(
        "It refuses the user or the password. Check camera-username and camera-password-file.");
  }
  const char* remedy = "Check its address, and the stream's path in the camera's manual.";
  if (kind_ == Source::Kind::kV4l2) remedy = "Check the device, and that this user may open it.";
  if (kind_ == Source::Kind::kMjpeg) {
    remedy = "Check that the URL is an MJPEG stream's, and for https give camera-ca-file.";
  }
  return absl::UnavailableError(fmt::format("It cannot be opened: {}. {}", cause, remedy));
}

}  // namespace lintel::door
