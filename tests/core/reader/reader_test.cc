#include "core/reader/reader.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <thread>
#include <vector>

#include "core/face/align.h"
#include "core/features/classic_extractor.h"
#include "tests/core/reader/photos.h"

namespace lintel::testing {
namespace {

using ReaderTest = WithFrames;

// Different people stay below about 0.35.
constexpr double kSameFace = 0.7;

cv::Mat Pasted(const cv::Mat& part, cv::Point at, const cv::Mat& scene) {
  cv::Mat pasted = scene.clone();
  part.copyTo(pasted(cv::Rect(at, part.size())));
  return pasted;
}

// The face with a margin, `height` pixels from brow to chin.
cv::Mat Portrait(const cv::Mat& frame, double height) {
  const cv::Rect box = RectOf(ReadAs(Purpose::kProbe, frame));
  const cv::Point margin(box.width / 3, box.height / 4);
  const cv::Rect around(box.tl() - margin, box.br() + margin);
  return Scaled(frame(around & cv::Rect({}, frame.size())), height / box.height);
}

cv::Mat Masked(const cv::Mat& frame, const cv::Scalar& colour) {
  const cv::Rect box = RectOf(ReadAs(Purpose::kProbe, frame));
  cv::Mat masked = frame.clone();
  cv::ellipse(masked, box.tl() + cv::Point(box.width / 2, box.height * 77 / 100),
              {box.width / 2, box.height * 27 / 100}, 0, 0, 360, colour, cv::FILLED);
  return masked;
}

// The share of photos whose nearest first photo is of the same person.
double RankOne(const std::vector<std::filesystem::path>& photos) {
  std::map<std::filesystem::path, Reading> gallery;
  int right = 0;
  for (const auto& photo : photos) {
    const Reading reading = ReadAs(Purpose::kProbe, PixelsOf(photo));
    if (gallery.emplace(photo.parent_path(), reading).second) continue;
    const auto nearest = std::ranges::max_element(
        gallery, {}, [&](const auto& entry) { return Cosine(entry.second, reading); });
    right += nearest->first == photo.parent_path() && Cosine(nearest->second, reading) > 0.35;
  }
  return static_cast<double>(right) / (photos.size() - gallery.size());
}

TEST_F(ReaderTest, RecognisesPeopleInNewsPhotosTightCropsAndPoorLight) {
  for (const char* set : {"lfw", "orl", "yaleb"}) SKIP_WITHOUT(PhotoSet(set));
  EXPECT_GE(RankOne(PhotosOf("orl", 7)), 0.97);
  std::vector<std::filesystem::path> news = PhotosOf("lfw");
  news.resize(80);
  EXPECT_GE(RankOne(news), 0.92);

  // Lit from in front, then from 95 degrees to the side.
  std::vector<std::filesystem::path> lights = PhotosOf("yaleb");
  std::erase_if(lights, [](const std::filesystem::path& photo) {
    return !photo.string().ends_with("A+000E+00.png") && !photo.string().ends_with("A+095E+00.png");
  });
  EXPECT_GE(RankOne(lights), 0.7);
}

TEST_F(ReaderTest, GivesUnitTemplatesThatTellPeopleApart) {
  const Reading first = ReadAs(Purpose::kEnroll, frames[0]);
  EXPECT_EQ(first.features.size(), Must(Library().MakeReader({}))->TemplateSize());
  EXPECT_NEAR(Cosine(first, first), 1, 1e-5);
  EXPECT_GT(Cosine(first, ReadAs(Purpose::kProbe, frames[0])), 0.93);
  EXPECT_LT(Cosine(first, ReadAs(Purpose::kProbe, frames[1])), 0.35);
  EXPECT_FALSE(first.liveness_checked);
}

TEST_F(ReaderTest, EnrolsWithTheMirrorImageOnlyIfTheManifestAsks) {
  cv::Mat mirrored;
  cv::flip(frames[0], mirrored, 1);
  const Reading probe = ReadAs(Purpose::kProbe, frames[0]);
  const Reading mirrored_probe = ReadAs(Purpose::kProbe, mirrored);
  const Reading enrolled = ReadAs(Purpose::kEnroll, frames[0]);
  EXPECT_GT(Cosine(enrolled, mirrored_probe), Cosine(probe, mirrored_probe) + 0.01);
  EXPECT_EQ(ReadAs(Purpose::kProbe, frames[0], {.calibrating = true}).as_enrolled,
            enrolled.features);

  const ReaderOptions without_mirror{.embedder = "intel-0095"};
  EXPECT_EQ(ReadAs(Purpose::kEnroll, frames[0], without_mirror).features,
            ReadAs(Purpose::kProbe, frames[0], without_mirror).features);
}

TEST_F(ReaderTest, ReadsAFaceAtAnySize) {
  for (const cv::Mat& frame : frames) {
    const Reading clean = ReadAs(Purpose::kProbe, frame);
    const cv::Mat tight = frame(RectOf(clean));
    for (const double height : {112, 1200}) {
      EXPECT_GT(Cosine(clean, ReadAs(Purpose::kEnroll, Scaled(tight, height / tight.rows))),
                kSameFace);
    }
  }
}

TEST_F(ReaderTest, FindsAFarFaceAnywhereInAWideOrTallFrame) {
  for (const cv::Mat& frame : frames) {
    const Reading clean = ReadAs(Purpose::kProbe, frame);
    const cv::Mat far = Portrait(frame, 80);
    // At either end, in the middle, and where each part of the large scan ends.
    for (const int along : {20, 780, 910, 1030, 1780}) {
      const cv::Scalar wall = cv::Scalar::all(along % 20 == 0 ? 0 : 128);
      for (const cv::Mat& hall : {Pasted(far, {along, 300}, cv::Mat(1080, 1920, CV_8UC3, wall)),
                                  Pasted(far, {300, along}, cv::Mat(1920, 1080, CV_8UC3, wall))}) {
        EXPECT_GT(Cosine(clean, ReadAs(Purpose::kProbe, hall)), kSameFace) << along << hall.size();
      }
    }
  }
}

TEST_F(ReaderTest, GivesTheBoxInThePixelsThatWereSent) {
  const Reading small = ReadAs(Purpose::kProbe, frames[0]);
  const Reading large = ReadAs(Purpose::kProbe, Scaled(frames[0], 6));
  EXPECT_GT(Cosine(small, large), 0.97);
  EXPECT_LT(cv::norm(RectOf(large).tl() / 6 - RectOf(small).tl()), 5);
  EXPECT_LT(cv::norm(RectOf(large).br() / 6 - RectOf(small).br()), 5);
}

TEST_F(ReaderTest, KeepsTheBoxOfACutFaceInsideTheImage) {
  for (const cv::Mat& frame : frames) {
    const Reading clean = ReadAs(Purpose::kProbe, frame);
    const cv::Rect box = RectOf(clean);
    const cv::Mat cut = frame.colRange(box.x + box.width / 7, frame.cols);
    const Reading reading = ReadAs(Purpose::kProbe, cut);
    EXPECT_GT(Cosine(clean, reading), kSameFace);
    EXPECT_EQ(RectOf(reading) & cv::Rect({}, cut.size()), RectOf(reading));

    const cv::Mat half = frame.colRange(box.x + box.width * 45 / 100, frame.cols);
    EXPECT_EQ(ReadAs(Purpose::kEnroll, half).refusal, Refusal::kCutOff);
  }
}

TEST_F(ReaderTest, GivesTheSamePersonOrNobodyAtAnyAngle) {
  int found = 0;
  for (const cv::Mat& frame : frames) {
    const Reading clean = ReadAs(Purpose::kProbe, frame);
    for (int degrees = 45; degrees < 360; degrees += 45) {
      cv::Mat turned;
      cv::warpAffine(frame, turned, cv::getRotationMatrix2D({320, 240}, degrees, 0.8),
                     frame.size());
      const Reading reading = ReadAs(Purpose::kProbe, turned);
      if (reading.refusal == Refusal::kNoFace) continue;
      EXPECT_GT(Cosine(clean, reading), kSameFace) << degrees;
      ++found;
    }
  }
  EXPECT_GE(found, 14);
}

TEST_F(ReaderTest, IgnoresABystanderButNotACompanion) {
  const cv::Mat wall(480, 640, CV_8UC3, cv::Scalar::all(150));
  const cv::Mat alone = Pasted(Portrait(frames[1], 170), {60, 100}, wall);
  const cv::Mat watched = Pasted(Portrait(frames[2], 80), {330, 180}, alone);
  EXPECT_GT(Cosine(ReadAs(Purpose::kProbe, alone), ReadAs(Purpose::kEnroll, watched)), 0.95);

  const cv::Mat together = Pasted(Portrait(frames[2], 170), {350, 100}, alone);
  for (const Purpose purpose : {Purpose::kEnroll, Purpose::kGeneric, Purpose::kLiveProbe}) {
    EXPECT_EQ(ReadAs(purpose, together).refusal, Refusal::kMultipleFaces);
  }
}

TEST_F(ReaderTest, DoesNotReadPastANearerFaceThatCannotBeMadeOut) {
  const cv::Mat wall(480, 640, CV_8UC3, cv::Scalar::all(150));
  const cv::Mat member = Pasted(Portrait(frames[2], 135), {360, 120}, wall);
  for (const cv::Mat& frame : frames) {
    cv::Mat nearer = Portrait(frame, 170).clone();
    cv::GaussianBlur(nearer, nearer, {}, 14);
    EXPECT_NE(ReadAs(Purpose::kProbe, Pasted(nearer, {40, 90}, member)).refusal, Refusal::kNone);
  }
}

TEST_F(ReaderTest, FindsNoFaceInNoiseOfAnyShape) {
  for (const cv::Size size : {cv::Size(1, 1), {2, 9000}, {9000, 1}, {31, 33}, {640, 480}}) {
    cv::Mat noise(size, CV_8UC3);
    cv::RNG(1).fill(noise, cv::RNG::UNIFORM, 0, 256);
    EXPECT_EQ(ReadAs(Purpose::kLiveProbe, noise).refusal, Refusal::kNoFace) << size;
  }
  EXPECT_EQ(Must(Library().MakeReader({}))->Read({"no image"}, Purpose::kProbe).status().code(),
            absl::StatusCode::kInvalidArgument);
}

TEST_F(ReaderTest, EnrolsOnlyGoodPhotosButStillRecognisesPoorOnes) {
  for (const cv::Mat& frame : frames) {
    const Reading clean = ReadAs(Purpose::kEnroll, frame);
    const double side = std::sqrt(RectOf(clean).area());
    cv::Mat blurred;
    cv::GaussianBlur(frame, blurred, {}, side / 44);
    const std::map<Refusal, cv::Mat> poor = {
        {Refusal::kFaceTooSmall, Scaled(frame, 31 / side)},
        {Refusal::kTooDark, frame * (9 / cv::mean(frame(RectOf(clean)))[1])},
        {Refusal::kBlurred, blurred}};
    for (const auto& [fault, image] : poor) {
      EXPECT_EQ(ReadAs(Purpose::kEnroll, image).refusal, fault);
      EXPECT_GT(Cosine(clean, ReadAs(Purpose::kProbe, image)), 0.45) << static_cast<int>(fault);
    }

    const int shake = cvRound(side / 8);
    for (const cv::Mat& path :
         {cv::Mat(cv::Mat::ones(1, shake, CV_32F)), cv::Mat(cv::Mat::ones(shake, 1, CV_32F)),
          cv::Mat(cv::Mat::eye(shake, shake, CV_32F))}) {
      cv::Mat shaken;
      cv::filter2D(frame, shaken, -1, path / shake);
      EXPECT_EQ(ReadAs(Purpose::kEnroll, shaken).refusal, Refusal::kBlurred) << path.size();
      EXPECT_EQ(ReadAs(Purpose::kGeneric, shaken).refusal, Refusal::kNone);
    }
  }
}

TEST_F(ReaderTest, RefusesAMaskOfAnyColour) {
  int unseen = 0;
  for (const cv::Mat& frame : frames) {
    for (const cv::Scalar& colour : {cv::Scalar(230, 200, 150), cv::Scalar::all(30)}) {
      const cv::Mat masked = Masked(frame, colour);
      // The detector can take a black mask for the hair of a face upside down, and then trusts
      // neither.
      if (ReadAs(Purpose::kGeneric, masked).refusal == Refusal::kNoFace) {
        ++unseen;
        continue;
      }
      EXPECT_EQ(ReadAs(Purpose::kEnroll, masked).refusal, Refusal::kCovered);
      EXPECT_EQ(ReadAs(Purpose::kProbe, masked).refusal, Refusal::kCovered);
      EXPECT_EQ(ReadAs(Purpose::kEnroll, masked, {Features::kLbp}).refusal, Refusal::kCovered);
    }
  }
  EXPECT_LE(unseen, 1);
}

TEST_F(ReaderTest, EnrolsNoFaceWhoseEyesAreHidden) {
  for (const cv::Mat& frame : frames) {
    const cv::Rect box = RectOf(ReadAs(Purpose::kProbe, frame));
    cv::Mat shaded = frame.clone();
    for (const int percent : {27, 73}) {
      cv::ellipse(shaded, box.tl() + cv::Point(box.width * percent / 100, box.height * 40 / 100),
                  {box.width / 5, box.height / 8}, 0, 0, 360, cv::Scalar::all(20), cv::FILLED);
    }
    EXPECT_EQ(ReadAs(Purpose::kEnroll, shaded).refusal, Refusal::kCovered);
    const Reading probe = ReadAs(Purpose::kProbe, shaded);
    EXPECT_EQ(probe.refusal, Refusal::kNone);
    EXPECT_EQ(probe.flaw, Refusal::kCovered);
  }
}

TEST_F(ReaderTest, DoesNotTakeHazeForHiddenEyes) {
  for (const cv::Mat& frame : frames) {
    EXPECT_EQ(ReadAs(Purpose::kEnroll, frame * 0.4 + cv::Scalar::all(110)).refusal, Refusal::kNone);
  }
}

TEST_F(ReaderTest, FindsTheFaceForHandMadeFeaturesToo) {
  const ReaderOptions lbp{Features::kLbp};
  cv::Mat moved;
  cv::warpAffine(frames[1], moved, cv::getRotationMatrix2D({300, 260}, 12, 0.9), frames[1].size());
  const Reading probe = ReadAs(Purpose::kProbe, moved, lbp);
  const auto nearest = std::ranges::max_element(frames, {}, [&](const cv::Mat& frame) {
    return Cosine(probe, ReadAs(Purpose::kEnroll, frame, lbp));
  });
  EXPECT_EQ(nearest - frames.begin(), 1);
}

TEST(ClassicExtractor, PutsTheEyesWhereThePaperDoes) {
  Landmarks landmarks = FrontalLandmarks({150, 100}, 80);
  landmarks[kLeftEye].y += 20;
  cv::Mat3b photo(300, 300, {0, 0, 0});
  cv::circle(photo, landmarks[kLeftEye], 5, {255, 0, 0}, cv::FILLED);
  cv::circle(photo, landmarks[kRightEye], 5, {0, 255, 0}, cv::FILLED);

  std::vector<cv::Mat> planes;
  cv::split(MakeClassicExtractor(Features::kPixel)->Crop(photo, landmarks), planes);
  EXPECT_EQ(planes[0].size(), cv::Size(128, 128));
  for (const auto& [plane, x] : {std::pair(0, 29), {1, 99}}) {
    const cv::Moments moments = cv::moments(planes[plane]);
    EXPECT_NEAR(moments.m10 / moments.m00, x, 0.1);
    EXPECT_NEAR(moments.m01 / moments.m00, 34, 0.1);
  }
}

TEST_F(ReaderTest, GivesTheSameTemplatesOnEveryThread) {
  std::vector<Reading> together(3);
  {
    std::vector<std::jthread> threads;
    threads.reserve(together.size());
    for (size_t i = 0; i < together.size(); ++i) {
      threads.emplace_back([&, i] { together[i] = ReadAs(Purpose::kProbe, frames[i]); });
    }
  }
  for (size_t i = 0; i < together.size(); ++i) {
    EXPECT_GT(Cosine(together[i], ReadAs(Purpose::kProbe, frames[i])), 0.99999);
  }
}

}  // namespace
}  // namespace lintel::testing
