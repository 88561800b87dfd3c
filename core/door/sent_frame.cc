#include "core/door/sent_frame.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>

#include "core/image/decode.h"
#include "core/image/encode.h"
#include "core/reader/doorway.h"

namespace lintel {
namespace {

constexpr double kLongestPreviewSide = 1280;
// Intersection over union. Two faces that overlap so much are one to the detector.
constexpr double kSameFaceOverlap = 0.7;

cv::Rect RectOf(const Box& box) { return {box.x, box.y, box.width, box.height}; }

bool IsSameFace(const Box& one, const Box& other) {
  const double shared = (RectOf(one) & RectOf(other)).area();
  return shared > kSameFaceOverlap * (RectOf(one).area() + RectOf(other).area() - shared);
}

// Accepts only a face whose centre is in the box. The test is loose because the finder's first
// boxes are rough; ReadJudgedFace checks the final one.
class OneFaceDoorway final : public Doorway {
 public:
  explicit OneFaceDoorway(const Box& judged) : judged_(RectOf(judged)) {}

  Place PlaceOf(const Box& face, const Box& /*frame*/) const override {
    const cv::Point centre(face.x + face.width / 2, face.y + face.height / 2);
    return judged_.contains(centre) ? Place::kAtDoor : Place::kOutsideZone;
  }
  bool MayBePicture(const Box& /*face*/) const override { return false; }
  bool IsPicture(const Reading& /*face*/) override { return false; }

 private:
  const cv::Rect judged_;
};

}  // namespace

absl::StatusOr<Preview> MakePreview(const ImageSource& image, const std::optional<Box>& face) {
  ASSIGN_OR_RETURN(Image decoded, DecodeImage(image));
  cv::Mat& pixels = decoded.bgr;
  const double reduction = kLongestPreviewSide / std::max(pixels.cols, pixels.rows);
  if (reduction < 1) {
    const cv::Size size(std::max(1, cvRound(reduction * pixels.cols)),
                        std::max(1, cvRound(reduction * pixels.rows)));
    cv::resize(pixels, pixels, size, 0, 0, cv::INTER_AREA);
  }
  Preview preview{.width = pixels.cols, .height = pixels.rows};
  ASSIGN_OR_RETURN(preview.jpeg, EncodeJpeg(pixels));
  if (face) {
    const double scale = static_cast<double>(pixels.cols) / decoded.sent_size.width;
    const cv::Rect box = cv::Rect(RectOf(*face).tl() * scale, RectOf(*face).br() * scale) &
                         cv::Rect({}, pixels.size());
    preview.face = Box{box.x, box.y, box.width, box.height};
  }
  return preview;
}

absl::StatusOr<Reading> ReadJudgedFace(const Reader& reader, const ImageSource& image,
                                       const std::optional<Box>& judged) {
  if (!judged) return reader.Read(image, Purpose::kEnroll);
  OneFaceDoorway doorway(*judged);
  ASSIGN_OR_RETURN(Reading reading, reader.ReadAt(&doorway, image, Purpose::kEnroll));
  if (reading.refusal == Refusal::kNone && !(reading.box && IsSameFace(*reading.box, *judged))) {
    return Reading{.refusal = Refusal::kMultipleFaces};
  }
  return reading;
}

}  // namespace lintel
