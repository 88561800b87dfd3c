#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

#include <string_view>

#include "core/image/image_source.h"

// What DecodeImage and the decoders of single formats share. Not for use outside this folder.
namespace lintel::image {

// A decoded picture, before its orientation is applied.
struct Stored {
  cv::Mat bgr;          // Of ReducedSize(size).
  cv::Size size;        // Before reduction.
  int orientation = 1;  // As in EXIF, 1 to 8.
};

// Each takes a file that starts with its format's signature.
absl::StatusOr<Stored> DecodeJpeg(std::string_view file);
absl::StatusOr<Stored> DecodePng(std::string_view file);
absl::StatusOr<Stored> DecodeWebp(std::string_view file);
absl::StatusOr<Stored> DecodeHeic(std::string_view file);
absl::StatusOr<Stored> DecodeBmp(std::string_view file);
absl::StatusOr<Stored> DecodePgm(std::string_view file);

absl::StatusOr<Stored> DecodeRaw(const ImageSource& source);

}  // namespace lintel::image
