#include "client/door/video/camera.h"

#include <algorithm>
#include <utility>

#include "client/door/video/capture_clock.h"
#include "client/door/video/decoder.h"
#include "client/door/video/demuxer.h"
#include "core/base/error.h"

extern "C" {
#include <libavformat/avformat.h>
}

namespace lintel::door {
namespace {

constexpr Span kOldestFrame = std::chrono::seconds(1);
constexpr Span kUnhealthyAfter = std::chrono::seconds(2);
// How long frames may arrive late before reconnecting. A short backlog clears sooner than a new
// connection brings a key frame.
constexpr Span kTimeToCatchUp = std::chrono::seconds(3);
constexpr Span kLongestKeyFrameInterval = std::chrono::seconds(30);
constexpr Span kRetryPause = std::chrono::milliseconds(500);
// After a wrong password. Cameras lock an account that fails too often.
constexpr Span kRetryPauseAfterRefusal = std::chrono::seconds(5);
constexpr Span kUsualFrameInterval = std::chrono::milliseconds(40);
// A longer step in a file's timestamps is a splice, not a pause.
constexpr Span kLongestFrameInterval = std::chrono::seconds(10);

std::optional<Span> Timestamp(int64_t ticks, const AVStream& stream) {
  constexpr double kCentury = 3e9;  // Seconds that still fit in a Span.
  const double seconds = static_cast<double>(ticks) * av_q2d(stream.time_base);
  if (ticks == AV_NOPTS_VALUE || !(std::abs(seconds) < kCentury)) return std::nullopt;
  return std::chrono::duration_cast<Span>(std::chrono::duration<double>(seconds));
}

absl::Status Undecodable() {
  return absl::DataLossError("None of its pictures can be decoded. Choose H.264, of at most 8K.");
}

}  // namespace

Camera::Camera(Source source)
    : source_(std::move(source)), thread_([this](const std::stop_token& stop) { Run(stop); }) {}

std::optional<Frame> Camera::Take(Instant deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [&] { return newest_ || ending_; });
  const LazyFrame newest = std::exchange(newest_, nullptr);
  if (!newest || Clock::now() - *captured_ > kOldestFrame) return std::nullopt;
  const Instant captured = *captured_;
  lock.unlock();
  std::optional<Frame> frame = newest();
  if (frame) frame->captured = captured;
  lock.lock();
  undecodable_ = !frame;
  return frame;
}

std::optional<absl::Status> Camera::Health() const {
  const std::scoped_lock lock(mutex_);
  if (failure_ || !captured_) return failure_;
  if (Clock::now() - *captured_ > kUnhealthyAfter) {
    return absl::UnavailableError("It has frozen or fallen behind: no fresh frame arrives.");
  }
  return undecodable_ ? Undecodable() : absl::OkStatus();
}

std::optional<absl::Status> Camera::Ending() const {
  const std::scoped_lock lock(mutex_);
  return newest_ ? std::nullopt : ending_;
}

Camera::Counts Camera::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

void Camera::Reconnect() {
  const std::scoped_lock lock(mutex_);
  reconnect_ = true;
}

void Camera::Run(const std::stop_token& stop) {
  if (source_.kind == Source::Kind::kFile) {
    const absl::Status ending = PlayFile(stop);
    const std::scoped_lock lock(mutex_);
    ending_ = ending;
    changed_.notify_all();
    return;
  }
  while (!stop.stop_requested()) {
    const absl::Status failure = ReadUntilFailure(stop);
    {
      const std::scoped_lock lock(mutex_);
      failure_ = failure;
      newest_ = nullptr;
      reconnect_ = false;
    }
    SleepUntil(
        Clock::now() + (absl::IsUnauthenticated(failure) ? kRetryPauseAfterRefusal : kRetryPause),
        stop);
  }
}

absl::Status Camera::PlayFile(const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const auto demuxer, Demuxer::Open(source_, stop));
  ASSIGN_OR_RETURN(const auto decoder, Decoder::Open(demuxer->stream(), source_));
  const AVRational rate = demuxer->stream().avg_frame_rate;
  const Span usual_step = rate.num > 0 && rate.den > 0
                              ? Span(std::chrono::seconds(rate.den)) / rate.num
                              : kUsualFrameInterval;
  std::optional<Instant> due;
  std::optional<Span> previous;
  for (bool more = true; more && !stop.stop_requested();) {
    ASSIGN_OR_RETURN(const Packet packet, demuxer->Read());
    more = packet != nullptr;
    for (const Frame& frame : decoder->Decode(packet)) {
      const auto timestamp = Timestamp(frame.pixels->best_effort_timestamp, demuxer->stream());
      Span step = timestamp && previous ? *timestamp - *previous : usual_step;
      if (step < Span::zero() || step > kLongestFrameInterval) step = usual_step;
      previous = timestamp;
      due = due ? *due + step : Clock::now();
      SleepUntil(*due, stop);
      Publish([frame] { return frame; }, *due);
    }
  }
  return due ? absl::OkStatus() : Undecodable();
}

absl::Status Camera::ReadUntilFailure(const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const auto demuxer, Demuxer::Open(source_, stop));
  ASSIGN_OR_RETURN(const auto decoder, Decoder::Open(demuxer->stream(), source_));
  {
    const std::scoped_lock lock(mutex_);
    ++counts_.connections;
  }
  CaptureClock clock;
  Instant last_picture = Clock::now();
  std::optional<Instant> last_fresh;
  const auto offer = [&](LazyFrame frame, int64_t ticks) {
    const Instant now = last_picture = Clock::now();
    if (!last_fresh) last_fresh = now;
    // MJPEG's timestamps are made up by the demuxer.
    const std::optional<Span> timestamp = source_.kind == Source::Kind::kMjpeg
                                              ? now.time_since_epoch()
                                              : Timestamp(ticks, demuxer->stream());
    const auto captured = timestamp ? clock.Captured(*timestamp, now) : std::nullopt;
    if (!captured || now - *captured > kOldestFrame) return;
    last_fresh = now;
    Publish(std::move(frame), *captured);
  };

  while (true) {
    ASSIGN_OR_RETURN(const Packet packet, demuxer->Read());
    if (decoder->packets_stand_alone()) {
      const auto decode = [decoder, packet] {
        const std::vector<Frame> frames = decoder->Decode(packet);
        return frames.empty() ? std::nullopt : std::optional(frames.back());
      };
      offer(decode, packet->pts);
    } else {
      for (const Frame& frame : decoder->Decode(packet)) {
        offer([frame] { return frame; }, frame.pixels->best_effort_timestamp);
      }
    }
    if (Clock::now() - last_picture > kLongestKeyFrameInterval) return Undecodable();
    if (last_fresh && last_picture - *last_fresh > kTimeToCatchUp) {
      return absl::UnavailableError(
          "Its frames come over a second late, or its timestamps are wrong. Check the network, or "
          "choose a smaller stream.");
    }
    const std::scoped_lock lock(mutex_);
    if (reconnect_) return absl::UnavailableError("It has frozen: it repeats one picture.");
  }
}

void Camera::Publish(LazyFrame frame, Instant captured) {
  const std::scoped_lock lock(mutex_);
  newest_ = std::move(frame);
  captured_ = captured;
  failure_.reset();
  ++counts_.frames;
  changed_.notify_all();
}

void Camera::SleepUntil(Instant time, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, stop, time, [] { return false; });
}

}  // namespace lintel::door
