#pragma once

#include <optional>
#include <string>

#include "core/reader/reader.h"

// Keeping a frame that a door refused, so that an operator can view it or enrol it.
namespace lintel {

// A copy of an image, as a door sent it.
class SentFrame {
 public:
  explicit SentFrame(const ImageSource& image) : bytes_(image.bytes), source_(image) {
    source_.bytes = bytes_;
  }
  SentFrame(const SentFrame&) = delete;
  SentFrame& operator=(const SentFrame&) = delete;

  const ImageSource& source() const { return source_; }

 private:
  const std::string bytes_;
  ImageSource source_;
};

// A frame as any browser can show it: upright, of a modest size, and without the camera's metadata.
struct Preview {
  std::string jpeg;
  int width = 0;
  int height = 0;
  std::optional<Box> face;  // In the preview's pixels.
};
absl::StatusOr<Preview> MakePreview(const ImageSource& image, const std::optional<Box>& face);

// Reads the face that a door found at `judged` for enrolment, and never another face in the frame,
// even a larger one. An aligned crop has no box, and is read whole.
absl::StatusOr<Reading> ReadJudgedFace(const Reader& reader, const ImageSource& image,
                                       const std::optional<Box>& judged);

}  // namespace lintel
