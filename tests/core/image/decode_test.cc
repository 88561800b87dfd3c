#include "core/image/decode.h"

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "core/image/encode.h"
#include "core/image/pixels.h"
#include "tests/core/image/encoders.h"
#include "tests/support/support.h"

namespace lintel::testing {
namespace {

using Files = std::map<std::string, std::string>;

void ExpectAllShow(const Files& files, const cv::Mat& expected, double tolerance,
                   cv::Size sent_size = {}) {
  for (const auto& [name, file] : files) {
    SCOPED_TRACE(name);
    const Image image = Must(Decode(file));
    EXPECT_LE(Difference(image.bgr, expected), tolerance);
    EXPECT_EQ(image.sent_size, sent_size.empty() ? expected.size() : sent_size);
  }
}

std::string Padded(const cv::Mat& pixels, size_t stride) {
  std::string bytes;
  for (int y = 0; y < pixels.rows; ++y) {
    bytes.resize(y * stride, '\xFF');
    bytes.append(pixels.ptr<char>(y), pixels.cols * pixels.elemSize());
  }
  return bytes;
}

// What a camera stores, from EXIF's table of where the first row and column belong.
cv::Mat AsStored(const cv::Mat3b& upright, int orientation) {
  const int right = upright.cols - 1;
  const int bottom = upright.rows - 1;
  cv::Mat3b stored(orientation < 5 ? upright.size() : cv::Size(upright.rows, upright.cols));
  for (int r = 0; r < stored.rows; ++r) {
    for (int c = 0; c < stored.cols; ++c) {
      const std::array<cv::Point, 8> places = {{{c, r},
                                                {right - c, r},
                                                {right - c, bottom - r},
                                                {c, bottom - r},
                                                {r, c},
                                                {right - r, c},
                                                {right - r, bottom - c},
                                                {r, bottom - c}}};
      stored(r, c) = upright(places[orientation - 1]);
    }
  }
  return stored;
}

TEST(Decode, LosslessFormatsAreExact) {
  const cv::Mat scene = Scene(67, 45);
  cv::Mat deep;
  scene.convertTo(deep, CV_16U, 256, 99);
  ExpectAllShow({{"png", Png(scene)},
                 {"interlaced png", Png(scene, {.interlaced = true})},
                 {"16-bit png", Png(deep)},
                 {"webp", Webp(scene, true)},
                 {"bmp", Bmp(scene)},
                 {"top-down bmp", Bmp(scene, true)},
                 {"bmp with an unused fourth byte",
                  Bmp(Converted(scene, cv::COLOR_BGR2BGRA).mul(cv::Scalar(1, 1, 1, 0)))},
                 {"ppm", "P6 67 45 255\n" + Padded(Converted(scene, cv::COLOR_BGR2RGB), 201)}},
                scene, 0);
}

TEST(Decode, LossyFormatsAreClose) {
  const cv::Mat scene = Scene(131, 97);
  ExpectAllShow({{"jpeg", Jpeg(scene)},
                 {"progressive", Jpeg(scene, {.progressive = true})},
                 {"cmyk", Jpeg(scene, {.colour = JpegColour::kCmyk})},
                 {"ycck", Jpeg(scene, {.colour = JpegColour::kYcck})},
                 {"webp", Webp(scene, false)},
                 {"heic", Heic(scene)},
                 {"10-bit heic", Heic(scene, 1, 10)}},
                scene, 2.5);
}

TEST(EncodeJpeg, KeepsAPartOfAPictureAtTheQualityAskedFor) {
  const cv::Mat part = Scene(200, 150)(cv::Rect(30, 20, 131, 97));
  const auto error_at = [&](int quality) {
    return Difference(Must(Decode(Must(EncodeJpeg(part, quality)))).bgr, part);
  };
  EXPECT_LE(error_at(95), 2.5);
  EXPECT_GT(error_at(15), 2 * error_at(95));
}

TEST(Decode, GreyFormatsGiveThreeEqualChannels) {
  const cv::Mat grey = Converted(Scene(67, 45), cv::COLOR_BGR2GRAY);
  const cv::Mat expected = Converted(grey, cv::COLOR_GRAY2BGR);
  ExpectAllShow({{"pgm", Pgm(grey)},
                 {"10-bit", Pgm(grey, 1023)},
                 {"16-bit", Pgm(grey, 65535)},
                 {"text", Pgm(grey, 255, true)},
                 {"palette bmp", Bmp(grey)}},
                expected, 0);
  ExpectAllShow({{"jpeg", Jpeg(grey)}, {"white at 100", Pgm(grey, 100)}}, expected, 1);
}

TEST(Decode, TransparencyShowsMidGrey) {
  cv::Mat expected = Scene(128, 96);
  cv::Mat bgra = Converted(expected, cv::COLOR_BGR2BGRA);
  bgra.colRange(0, 32) -= cv::Scalar(0, 0, 0, 255);
  expected.colRange(0, 32) = cv::Scalar::all(128);
  bgra.colRange(32, 64) -= cv::Scalar(0, 0, 0, 204);
  expected.colRange(32, 64).convertTo(expected.colRange(32, 64), CV_8U, 0.2, 0.8 * 128);
  ExpectAllShow({{"png", Png(bgra)},
                 {"interlaced png", Png(bgra, {.interlaced = true})},
                 {"webp", Webp(bgra, true)},
                 {"bmp", Bmp(bgra)}},
                expected, 0);
  ExpectAllShow({{"lossy webp", Webp(bgra, false)}, {"heic", Heic(bgra)}}, expected, 2);
}

TEST(Decode, EveryOrientationComesOutUpright) {
  const cv::Mat scene = Scene(128, 96);
  for (int orientation = 1; orientation <= 8; ++orientation) {
    SCOPED_TRACE(orientation);
    const cv::Mat stored = AsStored(scene, orientation);
    const std::string exif = Exif(orientation);
    ExpectAllShow({{"jpeg", Jpeg(stored, {.exif = exif})},
                   {"little-endian", Jpeg(stored, {.exif = Exif(orientation, false)})},
                   {"png", Png(stored, {.exif = exif})},
                   {"png with EXIF last", Png(stored, {.exif = exif, .exif_last = true})},
                   {"webp", Webp(stored, false, exif)},
                   {"webp with a prefix", Webp(stored, true, "Exif" + Big(0, 2) + exif)},
                   {"heic", Heic(stored, orientation)},
                   {"10-bit heic", Heic(stored, orientation, 10)}},
                  scene, 2.5);
  }
}

TEST(Decode, UnreadableExifIsIgnored) {
  const cv::Mat scene = Scene(64, 48);
  for (const std::string& exif : {Exif(0), Exif(9), Exif(6).substr(0, 30), std::string("junk"),
                                  "MM" + Big(42, 2) + Big(0xFFFFFFFF, 4)}) {
    ExpectAllShow({{"png", Png(scene, {.exif = exif})}}, scene, 0);
  }
}

TEST(Decode, HarmlessOdditiesChangeNothing) {
  const cv::Mat scene = Scene(64, 64);
  const std::string jpeg = Jpeg(scene);
  const auto edited = [&](size_t at, size_t count, const std::string& with) {
    return std::string(jpeg).replace(at, count, with);
  };
  ExpectAllShow({{"a second picture, as in MPO", jpeg + Jpeg(Scene(16, 16), {.exif = Exif(6)})},
                 {"bytes between segments", edited(jpeg.find("\xFF\xDB"), 0, "junk")},
                 {"bytes before the end", edited(jpeg.size() - 2, 0, Big(0, 40))},
                 {"a future JFIF", edited(jpeg.find("JFIF") + 5, 1, "\2")},
                 {"a scan of no coefficients", edited(jpeg.find("\xFF\xDA") + 12, 1, Big(0, 1))}},
                Must(Decode(jpeg)).bgr, 0);
  for (const std::string& file : {jpeg, Png(scene), Webp(scene, false), Heic(scene), Bmp(scene)}) {
    ExpectAllShow({{file.substr(0, 12), file + "trailing bytes"}}, Must(Decode(file)).bgr, 0);
  }
}

TEST(Decode, ReducesOnlyLargePicturesAndNeverBelow1920) {
  EXPECT_EQ(image::ReducedSize({3840, 2160}), cv::Size(1920, 1080));
  EXPECT_EQ(image::ReducedSize({6048, 8064}), cv::Size(1512, 2016));
  for (int side = 1; side <= kMaxImageSide; ++side) {
    const cv::Size reduced = image::ReducedSize({side, 1});
    ASSERT_EQ(reduced.height, 1);
    ASSERT_GE(reduced.width, side <= 2560 ? side : 1920);
    ASSERT_LE(reduced.width, std::min(side, 2560));
  }
}

TEST(Decode, EveryFormatReducesAlike) {
  for (const cv::Size size : {cv::Size(2704, 128), cv::Size(128, 4032), cv::Size(7600, 96)}) {
    SCOPED_TRACE(size);
    cv::Mat scene = Scene(size.width, size.height);
    for (int y = 0; y < scene.rows; y += 16) scene.rowRange(y, y + 8) += cv::Scalar::all(24);
    cv::Mat expected;
    cv::resize(scene, expected, image::ReducedSize(size), 0, 0, cv::INTER_AREA);
    ExpectAllShow({{"png", Png(scene)}, {"bmp", Bmp(scene)}}, expected, 0.3, size);
    ExpectAllShow({{"interlaced png", Png(scene, {.interlaced = true})},
                   {"jpeg", Jpeg(scene)},
                   {"lossy webp", Webp(scene, false)},
                   {"webp", Webp(scene, true)},
                   {"heic", Heic(scene)}},
                  expected, 2, size);
    const Image turned = Must(Decode(Jpeg(scene, {.exif = Exif(5)})));
    EXPECT_LE(Difference(turned.bgr, expected.t()), 2);
    EXPECT_EQ(turned.sent_size, cv::Size(size.height, size.width));
  }
}

TEST(Decode, RawFramesWithAndWithoutPadding) {
  const cv::Mat scene = Scene(128, 96);
  const cv::Mat grey = Converted(scene, cv::COLOR_BGR2GRAY);
  cv::Mat nv12 = Converted(scene, cv::COLOR_BGR2YUV_I420);
  cv::Mat(nv12.rowRange(96, 144).reshape(1, 2).t()).reshape(1, 48).copyTo(nv12.rowRange(96, 144));
  const auto check = [](PixelFormat format, const cv::Mat& pixels, const cv::Mat& expected,
                        double tolerance) {
    const auto difference = [&](const std::string& bytes, int stride) {
      return Difference(Must(DecodeImage({bytes, format, 128, 96, stride})).bgr, expected);
    };
    const std::string padded = Padded(pixels, 401);
    EXPECT_LE(difference(Padded(pixels, pixels.step), 0), tolerance);
    EXPECT_LE(difference(padded, 401), tolerance);
    EXPECT_LE(difference(padded + std::string(401 - pixels.step, 0), 401), tolerance);
  };
  check(PixelFormat::kRgb, Converted(scene, cv::COLOR_BGR2RGB), scene, 0);
  check(PixelFormat::kGrey, grey, Converted(grey, cv::COLOR_GRAY2BGR), 0);
  check(PixelFormat::kBgr, scene, scene, 0);
  check(PixelFormat::kNv12, nv12, scene, 2);

  cv::Mat nv21 = nv12.clone();
  cv::Mat1b yuyv(96, 256);
  for (int y = 0; y < 96; ++y) {
    for (int x = 0; x < 128; ++x) {
      nv21.at<uint8_t>(96 + y / 2, x) = nv12.at<uint8_t>(96 + y / 2, x ^ 1);
      yuyv(y, 2 * x) = nv12.at<uint8_t>(y, x);
      yuyv(y, 2 * x + 1) = nv12.at<uint8_t>(96 + y / 2, x);
    }
  }
  check(PixelFormat::kNv21, nv21, scene, 2);
  check(PixelFormat::kYuyv, yuyv, scene, 2);
}

TEST(Decode, I420HasItsColourRowsAtHalfTheStride) {
  const cv::Mat scene = Scene(128, 96);
  const cv::Mat i420 = Converted(scene, cv::COLOR_BGR2YUV_I420);
  for (const int stride : {128, 160}) {
    const std::string bytes = Padded(i420.rowRange(0, 96), stride) + std::string(stride - 128, 0) +
                              Padded(i420.rowRange(96, 144).reshape(1, 96), stride / 2);
    const Image image = Must(DecodeImage({bytes, PixelFormat::kI420, 128, 96, stride}));
    EXPECT_LE(Difference(image.bgr, scene), 2) << stride;
  }
}

}  // namespace
}  // namespace lintel::testing
