#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/types.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

struct de265_image;

namespace lintel::image {

// How luma and chroma samples stand for colours.
struct ColourCoding {
  int matrix = 0;  // As numbered in ITU-T H.273.
  bool full_range = false;
};

// One still picture of HEVC, decoded on the calling thread.
class HevcPicture {
 public:
  // `config` is the body of an hvcC box. The picture must have `size`, give or take the padding
  // that encoders add; the stream's own claim is checked before anything is allocated for it,
  // and its samples must fit in `max_bytes`.
  static absl::StatusOr<HevcPicture> Decode(std::string_view config, std::string_view data,
                                            cv::Size size, int64_t max_bytes);

  // Whether Decode would accept `size` from this `config`.
  static bool Describes(std::string_view config, cv::Size size);

  // The colour coding that the stream declares.
  ColourCoding coding() const;

  // Converts the first rgb.size() / 3 pixels of row `y` to 8 bits a channel.
  void ReadRow(int y, ColourCoding coding, std::span<uint8_t> rgb) const;

 private:
  struct FreeDecoder {
    void operator()(void* decoder) const;
  };

  std::unique_ptr<void, FreeDecoder> decoder_;
  const de265_image* picture_ = nullptr;  // Owned by the decoder.
};

}  // namespace lintel::image
