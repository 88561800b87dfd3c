#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "client/door/clock.h"
#include "client/door/motion.h"

struct AVFrame;
struct SwsContext;

namespace lintel::door {

// How to turn stored pixels upright: swap the axes, and then reverse either.
struct Orientation {
  bool transpose = false, flip_x = false, flip_y = false;
};

// A decoded frame, as the camera coded it.
struct Frame {
  std::shared_ptr<const AVFrame> pixels;
  double pixel_aspect = 1;  // A stored pixel's width over its height.
  Orientation orientation;
  Instant captured;
};

// Upright, with square pixels, in full-range RGB.
struct Picture {
  int width = 0, height = 0;
  std::vector<uint8_t> rgb;
};

// Keeps libswscale's tables from one frame to the next. For one thread at a time.
class FrameConverter {
 public:
  absl::StatusOr<Thumbnail> ToThumbnail(const Frame& frame);

  // The whole frame, scaled down, but never so far that the door's smallest face loses detail.
  absl::StatusOr<Picture> ToPicture(const Frame& frame, const ViewRules& rules);

 private:
  struct FreeScaler {
    void operator()(SwsContext* scaler) const;
  };
  using Scaler = std::unique_ptr<SwsContext, FreeScaler>;

  // `width` and `height` are those of the upright result. It is grey for one channel, else RGB.
  static absl::StatusOr<std::vector<uint8_t>> Scale(Scaler& scaler, const Frame& frame, int width,
                                                    int height, int channels);

  Scaler thumbnail_scaler_, picture_scaler_;
};

// Separate from core/image's encoder, which would make lintel-door depend on OpenCV.
std::string EncodeJpeg(const Picture& picture);

}  // namespace lintel::door
