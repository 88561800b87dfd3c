#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <vector>

#include "core/face/surround.h"
#include "tests/core/reader/photos.h"

namespace lintel::testing {
namespace {

using LiveProbeTest = WithFrames;

int CountPassing(const std::vector<std::filesystem::path>& photos, const cv::Scalar& light) {
  return std::ranges::count_if(photos, [&](const std::filesystem::path& photo) {
    return ReadAs(Purpose::kLiveProbe, Tinted(PixelsOf(photo), light)).refusal == Refusal::kNone;
  });
}

TEST_F(LiveProbeTest, PassesLiveFrames) {
  const std::vector<std::filesystem::path> photos = PhotosOf("webcam", 4);
  EXPECT_GE(CountPassing(photos, {1, 1, 1}), 0.98 * photos.size());
  EXPECT_TRUE(ReadAs(Purpose::kLiveProbe, frames[1]).liveness_checked);
}

TEST_F(LiveProbeTest, GivesAPrintNoFeaturesToMatch) {
  SKIP_WITHOUT(PhotoSet("webcam-prints"));
  const std::vector<std::filesystem::path> prints = PhotosOf("webcam-prints");
  EXPECT_LE(CountPassing(prints, {1, 1, 1}), 1);

  const Reading print = ReadAs(Purpose::kLiveProbe, PixelsOf(prints.back()));
  EXPECT_EQ(print.refusal, Refusal::kSpoofSuspected);
  EXPECT_TRUE(print.liveness_checked);
  EXPECT_FALSE(print.live);
  EXPECT_TRUE(print.features.empty());
  EXPECT_FALSE(print.suspect.empty());
}

// The bare networks pass most prints in either light.
TEST_F(LiveProbeTest, RefusesPrintsInWarmOrDimLight) {
  SKIP_WITHOUT(PhotoSet("webcam-prints"));
  EXPECT_EQ(CountPassing(PhotosOf("webcam-prints", 8), {0.7, 1, 1.25}), 0);
  EXPECT_EQ(CountPassing(PhotosOf("webcam-prints", 8), {0.2, 0.28, 0.35}), 0);
}

TEST_F(LiveProbeTest, RefusesPrintsInGlare) {
  SKIP_WITHOUT(PhotoSet("webcam-prints"));
  for (const double gain : {3, 4}) {
    EXPECT_EQ(CountPassing(PhotosOf("webcam-prints", 3), cv::Scalar::all(gain)), 0) << gain;
  }
  EXPECT_EQ(CountPassing(PhotosOf("webcam-prints/0016"), cv::Scalar::all(3)), 0);
}

TEST_F(LiveProbeTest, TellsLiveFacesFromPrintsThroughNoise) {
  SKIP_WITHOUT(PhotoSet("webcam-prints"));
  const auto passes = [](const std::filesystem::path& photo) {
    cv::Mat frame;
    PixelsOf(photo).convertTo(frame, CV_32F, 0.6);
    cv::Mat noise(frame.size(), CV_32FC3);
    cv::RNG(1).fill(noise, cv::RNG::NORMAL, 0, 7);
    cv::Mat(frame + noise).convertTo(frame, CV_8U);
    return ReadAs(Purpose::kLiveProbe, frame).refusal == Refusal::kNone;
  };
  const std::vector<std::filesystem::path> live = PhotosOf("webcam", 10);
  EXPECT_GE(std::ranges::count_if(live, passes), 0.85 * live.size());
  EXPECT_EQ(std::ranges::count_if(PhotosOf("webcam-prints", 8), passes), 0);
}

TEST_F(LiveProbeTest, GoesByWhatIsNearTheFaceAndNotByTheRoom) {
  const auto passes = [](const std::filesystem::path& photo) {
    cv::Mat room;
    cv::copyMakeBorder(Scaled(PixelsOf(photo), 0.6), room, 96, 96, 128, 128, cv::BORDER_CONSTANT,
                       cv::Scalar::all(120));
    return ReadAs(Purpose::kLiveProbe, room).refusal == Refusal::kNone;
  };
  const std::vector<std::filesystem::path> live = PhotosOf("webcam", 10);
  EXPECT_GE(std::ranges::count_if(live, passes), 0.85 * live.size());
}

TEST_F(LiveProbeTest, RefusesPrintsCroppedToHideTheirBorder) {
  SKIP_WITHOUT(PhotoSet("webcam-prints"));
  for (const auto& photo : PhotosOf("webcam-prints", 10)) {
    const cv::Mat print = PixelsOf(photo);
    const cv::Rect box = RectOf(ReadAs(Purpose::kGeneric, print));
    for (const double context : {1.2, 1.8}) {
      const cv::Mat cropped =
          print(ContextSquare(box, context, print.size()) & cv::Rect({}, print.size()));
      EXPECT_NE(ReadAs(Purpose::kLiveProbe, cropped).refusal, Refusal::kNone) << photo;
    }
  }
}

TEST_F(LiveProbeTest, SaysWhyItCannotCheck) {
  for (const cv::Mat& frame : frames) {
    const cv::Rect box = RectOf(ReadAs(Purpose::kProbe, frame));
    cv::Mat grey;
    cv::transform(frame, grey, cv::Matx33f::all(1.0F / 3));
    const std::vector<std::pair<cv::Mat, Refusal>> cases = {
        {grey, Refusal::kGreyImage},
        {Tinted(grey, {1, 0.8, 0.9}), Refusal::kGreyImage},
        {frame(ContextSquare(box, 1.4, frame.size())), Refusal::kTightCrop},
        {frame * 0.05, Refusal::kTooDark},
        {Scaled(frame, 32 / std::sqrt(box.area())), Refusal::kFaceTooSmall}};
    for (const auto& [image, why] : cases) {
      const Reading reading = ReadAs(Purpose::kLiveProbe, image);
      EXPECT_EQ(reading.refusal, why);
      EXPECT_FALSE(reading.liveness_checked);
    }
  }
}

}  // namespace
}  // namespace lintel::testing
