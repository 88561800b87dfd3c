#include <gmock/gmock.h>
#include <malloc.h>
#include <opencv2/imgproc.hpp>

#include <map>
#include <random>
#include <string>
#include <vector>

#include "core/image/decode.h"
#include "tests/core/image/encoders.h"
#include "tests/support/support.h"

namespace lintel::testing {
namespace {

std::map<std::string, std::string> OneOfEach() {
  const cv::Mat scene = Scene(22, 18);
  const cv::Mat grey = Converted(scene, cv::COLOR_BGR2GRAY);
  const cv::Mat bgra = Converted(scene, cv::COLOR_BGR2BGRA).mul(cv::Scalar(1, 1, 1, 0.5));
  const std::string tile = Heic(Scene(64, 64));
  return {{"jpeg", Jpeg(scene, {.exif = Exif(6)})},
          {"progressive jpeg", Jpeg(scene, {.progressive = true})},
          {"png", Png(bgra, {.exif = Exif(6), .exif_last = true})},
          {"interlaced png", Png(scene, {.interlaced = true})},
          {"webp", Webp(bgra, false, Exif(6))},
          {"lossless webp", Webp(scene, true)},
          {"heic", Heic(Scene(128, 96), 6)},
          {"heic grid", Heic(HeicGrid{{tile, tile}, 2, {100, 60}, {64, 64}})},
          {"bmp", Bmp(scene)},
          {"palette bmp", Bmp(grey)},
          {"pgm", Pgm(grey, 1023)},
          {"text pgm", Pgm(grey, 255, true)}};
}

// Small files whose headers claim a square of this side.
std::map<std::string, std::string> Claiming(int side) {
  const cv::Mat scene = Scene(16, 16);
  const auto jpeg = [&](bool progressive) {
    std::string file = Jpeg(scene, {.progressive = progressive});
    return file.replace(file.find(progressive ? "\xFF\xC2" : "\xFF\xC0") + 5, 4,
                        Big(side, 2) + Big(side, 2));
  };
  const std::string header = Big(side, 4) + Big(side, 4) + Big(0x0802000000, 5);
  return {{"jpeg", jpeg(false)},
          {"progressive jpeg", jpeg(true)},
          {"png", Png(scene).replace(8, 25, PngChunk("IHDR", header))},
          {"webp", Webp(scene, false).replace(26, 4, Little(side, 2) + Little(side, 2))},
          {"bmp", Bmp(scene).replace(18, 8, Little(side, 4) + Little(side, 4))},
          {"pgm", "P5 " + std::to_string(side) + " " + std::to_string(side) + " 255\npixels"}};
}

TEST(BadInput, EmptyAndOversized) {
  EXPECT_REASON(Decode(""), "IMAGE_EMPTY");
  std::string file = Jpeg(Scene(16, 16));
  file.resize(kMaxImageBytes);
  EXPECT_OK(Decode(file));
  EXPECT_REASON(Decode(file + '\0'), "IMAGE_TOO_LARGE");
}

TEST(BadInput, OtherFormatsAreNamed) {
  const std::map<std::string, std::string> files = {
      {"GIF", "GIF89a"},
      {"TIFF", Exif(1)},
      {"PDF", "%PDF-1.7"},
      {"AVIF", Box("ftyp", "avif")},
      {"video", Box("ftyp", "qt  ")},
      {"base64", "/9j/4AAQSkZJRg"},
      {"web address", "https://example.com/a.jpg"},
      {"arithmetic", Jpeg(Scene(16, 16), {.arithmetic = true})},
      {"compressed BMP", Bmp(Scene(16, 16)).replace(30, 1, "\1")},
      {"no known format", "hello"}};
  for (const auto& [name, file] : files) {
    const absl::Status status = Decode(file).status();
    EXPECT_REASON(status, "IMAGE_FORMAT_UNSUPPORTED") << name;
    EXPECT_THAT(std::string(status.message()), ::testing::HasSubstr(name));
  }
}

TEST(BadInput, Os2BmpIsRefusedOnlyWithAPalette) {
  const auto os2 = [](int bits, const std::string& palette, const std::string& row) {
    const size_t start = 26 + palette.size();
    return "BM" + Little(start + row.size(), 8) + Little(start, 4) + Little(12, 4) +
           Little(row.size() * 8 / bits, 2) + Little(1, 2) + Little(1, 2) + Little(bits, 2) +
           palette + row;
  };
  for (const int bits : {1, 4, 8}) {
    // Every pixel has the last colour, which stb would take from memory that it never wrote.
    const std::string file = os2(bits, std::string(3 << bits, 'x'), std::string(4, '\xFF'));
    const absl::Status status = Decode(file).status();
    EXPECT_REASON(status, "IMAGE_FORMAT_UNSUPPORTED") << bits;
    EXPECT_THAT(std::string(status.message()), ::testing::HasSubstr("OS/2"));
  }
  const cv::Mat colour(1, 4, CV_8UC3, cv::Scalar('b', 'g', 'r'));
  EXPECT_EQ(Difference(Must(Decode(os2(24, "", "bgrbgrbgrbgr"))).bgr, colour), 0);
}

TEST(BadInput, HeadersThatClaimTooMuch) {
  for (const auto& [name, file] : Claiming(8193)) {
    EXPECT_REASON(Decode(file), "IMAGE_TOO_MANY_PIXELS") << name;
  }
  for (const auto& [name, file] : Claiming(8192)) {
    EXPECT_REASON(Decode(file), name == "png" ? "IMAGE_TOO_COMPLEX" : "IMAGE_DAMAGED") << name;
  }
  EXPECT_REASON(Decode(Claiming(65535)["jpeg"]), "IMAGE_TOO_MANY_PIXELS");
  EXPECT_OK(Decode(Png(Scene(kMaxImageSide, 1))));
  EXPECT_REASON(Decode(Png(Scene(kMaxImageSide + 1, 1))), "IMAGE_TOO_MANY_PIXELS");
}

TEST(BadInput, CheapToSendAndDearToDecode) {
  EXPECT_REASON(Decode(Jpeg(Scene(16, 16), {.scan_per_coefficient = true})), "IMAGE_TOO_COMPLEX");
  // One colour takes no bits a pixel, so this is a valid file at any size.
  std::string flat = Webp(cv::Mat::zeros(16, 16, CV_8UC3), true);
  EXPECT_REASON(Decode(flat.replace(21, 4, Little(7999 | 7999 << 14, 4))), "IMAGE_TOO_COMPLEX");
}

TEST(BadInput, ProgressiveJpegHasALimitOnItsMemory) {
  const auto claiming = [](int height, JpegColour colour) {
    std::string file = Jpeg(Scene(16, 16), {.progressive = true, .colour = colour});
    return Decode(file.replace(file.find("\xFF\xC2") + 5, 4, Big(height, 2) + Big(8192, 2)));
  };
  // Within the limit, it gets as far as the missing data.
  EXPECT_REASON(claiming(6144, JpegColour::kFullChroma), "IMAGE_DAMAGED");
  EXPECT_REASON(claiming(6408, JpegColour::kFullChroma), "IMAGE_TOO_COMPLEX");
  EXPECT_REASON(claiming(6144, JpegColour::kCmyk), "IMAGE_TOO_COMPLEX");
}

TEST(BadInput, EveryTruncationThatLosesPixelsIsRefused) {
  for (const auto& [name, file] : OneOfEach()) {
    ASSERT_OK(Decode(file)) << name;
    for (size_t length = 1; length < file.size(); ++length) {
      // A block of exactly this size, so that a sanitizer sees a read past it.
      const std::vector<char> cut(file.data(), file.data() + length);
      const absl::StatusOr<Image> image = Decode({cut.data(), length});
      if (file.starts_with("\xFF\xD8") && length + 2 >= file.size()) {  // Only the end marker.
        ASSERT_EQ(cv::norm(Must(image).bgr, Must(Decode(file)).bgr), 0) << name;
        continue;
      }
      const std::string reason = ReasonOf(image.status());
      ASSERT_TRUE(reason == "IMAGE_DAMAGED" ||
                  (length < 12 && reason == "IMAGE_FORMAT_UNSUPPORTED"))
          << name << " at " << length << ": " << reason;
    }
  }
}

TEST(BadInput, HolesAndWrongChecksumsAreRefused) {
  std::string jpeg = Jpeg(Scene(128, 128));
  EXPECT_REASON(Decode(jpeg.erase(jpeg.size() - 502, 500)), "IMAGE_DAMAGED");
  std::string png = Png(Scene(16, 16));
  png[png.size() - 13] ^= 1;
  EXPECT_REASON(Decode(png), "IMAGE_DAMAGED");
  EXPECT_REASON(Decode("P5 1 1 15\n\x10"), "IMAGE_DAMAGED");
}

// Pixels that a damaged file leaves unwritten could otherwise show the last caller's face.
void ExpectRefusedOrRepeatable(const std::string& file) {
  const auto decode_over = [&](int filler) {
    mallopt(M_PERTURB, filler);  // NOLINT(concurrency-mt-unsafe): the test has one thread.
    absl::StatusOr<Image> image = Decode(file);
    mallopt(M_PERTURB, 0);  // NOLINT(concurrency-mt-unsafe)
    return image;
  };
  const absl::StatusOr<Image> image = decode_over(0x11);
  if (image.ok()) {
    EXPECT_EQ(Difference(image->bgr, Must(decode_over(0xDD)).bgr), 0);
  } else {
    EXPECT_TRUE(absl::IsInvalidArgument(image.status())) << image.status();
  }
}

TEST(BadInput, HeicThatStopsHalfWayShowsNoOldMemory) {
  // The grid gives both tiles the configuration of the second.
  const std::string file =
      Heic(HeicGrid{{Heic(Scene(128, 128)), Heic(Scene(128, 256))}, 2, {256, 256}, {128, 256}});
  ExpectRefusedOrRepeatable(file);
}

TEST(BadInput, MutationsNeverCrashOrShowOldMemory) {
  std::mt19937 random(1);
  for (const auto& [name, original] : OneOfEach()) {
    for (int round = 0; round < 300; ++round) {
      std::string file = original;
      for (int i = 0; i <= round % 3; ++i) {
        const size_t at = random() % file.size();
        file[at] = static_cast<char>(file[at] ^ 1 << random() % 8);
      }
      SCOPED_TRACE(name + std::to_string(round));
      ExpectRefusedOrRepeatable(file);
    }
  }
}

TEST(BadInput, RawLayoutsMustMatchTheirBytes) {
  const std::string bytes(48, 0);
  EXPECT_OK(DecodeImage({bytes, PixelFormat::kRgb, 4, 4}));
  for (const ImageSource& source :
       std::vector<ImageSource>{{bytes, PixelFormat::kRgb, 4, 5},
                                {bytes, PixelFormat::kGrey, 4, 4},
                                {bytes, PixelFormat::kRgb, 0, 4},
                                {bytes, PixelFormat::kRgb, -4, -4},
                                {bytes, PixelFormat::kRgb, 4, 4, 11},
                                {bytes, PixelFormat::kRgb, 4, 4, -12},
                                {bytes, PixelFormat::kRgb, 4, 4, INT32_MAX},
                                {bytes, PixelFormat::kNv12, 1, 32},
                                {bytes, PixelFormat::kNv21, 32, 1},
                                {bytes, PixelFormat::kYuyv, 3, 8},
                                {bytes, PixelFormat::kI420, 2, 6, 5},
                                {bytes, PixelFormat::kBgr, 4, 5},
                                {bytes, static_cast<PixelFormat>(9), 4, 12}}) {
    EXPECT_REASON(DecodeImage(source), "IMAGE_LAYOUT_INVALID");
  }
  EXPECT_REASON(DecodeImage({bytes, PixelFormat::kGrey, INT32_MAX, INT32_MAX}),
                "IMAGE_TOO_MANY_PIXELS");
}

}  // namespace
}  // namespace lintel::testing
