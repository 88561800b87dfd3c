#pragma once

#include <absl/status/status.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "client/door/video/picture.h"
#include "client/door/video/source.h"

namespace lintel::door {

// Reads a source on a thread of its own, and keeps only its newest frame. A camera that fails,
// freezes or falls behind is opened again. A file plays once, at its own pace.
class Camera {
 public:
  struct Counts {
    int64_t frames = 0;
    int64_t connections = 0;
  };

  explicit Camera(Source source);

  // The newest frame, if it has not been taken and is under a second old. Waits for one at most
  // until `deadline`. For one thread at a time; the other methods are for any.
  std::optional<Frame> Take(Instant deadline);

  // Empty before the first frame or failure. OK while fresh frames arrive.
  std::optional<absl::Status> Health() const;

  // A video file's final status, once it has played and its last frame is taken. Otherwise empty.
  std::optional<absl::Status> Ending() const;

  Counts counts() const;

  // Drops the connection to a camera, and makes another.
  void Reconnect();

 private:
  // MJPEG and raw video are decoded only if the frame is taken.
  using LazyFrame = std::function<std::optional<Frame>()>;

  void Run(const std::stop_token& stop);
  absl::Status PlayFile(const std::stop_token& stop);
  absl::Status ReadUntilFailure(const std::stop_token& stop);
  void Publish(LazyFrame frame, Instant captured);
  void SleepUntil(Instant time, const std::stop_token& stop);

  const Source source_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  LazyFrame newest_;
  std::optional<Instant> captured_;
  std::optional<absl::Status> failure_;
  std::optional<absl::Status> ending_;
  bool undecodable_ = false;
  bool reconnect_ = false;
  Counts counts_;
  std::jthread thread_;
};

}  // namespace lintel::door
