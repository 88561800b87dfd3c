#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "core/image/decode.h"
#include "tests/core/image/encoders.h"
#include "tests/support/support.h"

// Files that other programs wrote.
namespace lintel::testing {
namespace {

cv::Mat Sample(const std::filesystem::path& name) {
  return Must(DecodeImage({.bytes = ReadFile(PhotoSet("formats") / name)})).bgr;
}

TEST(Samples, AllDecode) {
  SKIP_WITHOUT(PhotoSet("formats"));
  int count = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(PhotoSet("formats"))) {
    if (file.path().extension() != ".jpg" && file.path().extension() != ".png") continue;
    EXPECT_OK(DecodeImage({.bytes = ReadFile(file.path())})) << file.path();
    ++count;
  }
  EXPECT_GT(count, 100);
}

TEST(Samples, InterlacedPngsEqualTheirPlainTwins) {
  SKIP_WITHOUT(PhotoSet("formats"));
  for (const std::string kind : {"0g01", "0g16", "2c08", "2c16", "3p04", "4a08", "6a08", "6a16"}) {
    EXPECT_EQ(Difference(Sample("pngsuite/basi" + kind + ".png"),
                         Sample("pngsuite/basn" + kind + ".png")),
              0)
        << kind;
  }
}

TEST(Samples, TurnedAndCmykJpegsMatchThePlainOnes) {
  SKIP_WITHOUT(PhotoSet("formats"));
  const cv::Mat upright = Sample("exif/Portrait_1.jpg");
  for (const std::string n : {"0", "2", "3", "4", "5", "6", "7", "8"}) {
    EXPECT_LT(Difference(Sample("exif/Portrait_" + n + ".jpg"), upright), 4) << n;
  }
  EXPECT_LT(Difference(Sample("jpeg/pil_sample_cmyk.jpg"), Sample("jpeg/pil_sample_rgb.jpg")), 30);
}

}  // namespace
}  // namespace lintel::testing
