#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <vector>

#include "client/door/video/demuxer.h"
#include "client/door/video/picture.h"

struct AVCodecContext;

namespace lintel::door {

// Decodes one stream, and may outlive its demuxer. For one thread at a time.
class Decoder {
 public:
  static absl::StatusOr<std::shared_ptr<Decoder>> Open(const AVStream& stream,
                                                       const Source& source);
  ~Decoder();

  // Whether each packet is a whole picture, so that skipped frames need not be decoded.
  bool packets_stand_alone() const { return packets_stand_alone_; }

  // The undamaged frames that this packet completes. A null packet ends the stream.
  std::vector<Frame> Decode(const Packet& packet);

 private:
  Decoder() = default;

  AVCodecContext* codec_ = nullptr;
  bool packets_stand_alone_ = false;
  bool awaiting_key_frame_ = false;
  double container_pixel_aspect_ = 0;  // Zero if it names none.
  Orientation orientation_;
  bool orientation_is_fixed_ = false;
};

}  // namespace lintel::door
