#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <stop_token>

#include "client/door/clock.h"
#include "client/door/video/source.h"

struct AVFormatContext;
struct AVPacket;
struct AVStream;

namespace lintel::door {

using Packet = std::shared_ptr<const AVPacket>;

// One connection to a camera, or one pass through a file. No call blocks for more than a few
// seconds, and no error quotes the source. For one thread at a time.
class Demuxer {
 public:
  static absl::StatusOr<std::unique_ptr<Demuxer>> Open(const Source& source, std::stop_token stop);
  ~Demuxer();

  const AVStream& stream() const { return *stream_; }

  // The video's next packet, or null at the end of a file.
  absl::StatusOr<Packet> Read();

 private:
  Demuxer(Source::Kind kind, std::stop_token stop) : kind_(kind), stop_(std::move(stop)) {}
  absl::Status Connect(const Source& source);
  bool Interrupted() const;
  absl::Status ErrorFor(int error) const;

  const Source::Kind kind_;
  const std::stop_token stop_;
  Instant deadline_;
  bool got_video_ = false;
  AVFormatContext* format_ = nullptr;
  AVStream* stream_ = nullptr;
};

}  // namespace lintel::door
