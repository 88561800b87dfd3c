#include <gtest/gtest.h>
#include <opencv2/core.hpp>

#include <string>
#include <vector>

#include "core/image/heif_file.h"
#include "tests/core/image/encoders.h"
#include "tests/support/support.h"

namespace lintel::testing {
namespace {

// Six tiles of which the last column and row overhang.
HeicGrid GridOf(const cv::Mat& scene) {
  HeicGrid grid{.columns = 3, .size = {171, 101}, .tile_size = {64, 64}};
  for (int i = 0; i < 6; ++i) grid.tiles.push_back(Heic(scene({i % 3 * 64, i / 3 * 64, 64, 64})));
  return grid;
}

std::string Aperture(int width, int height, int right, int down) {
  std::string body;
  for (const int value : {width, height, right, down}) body += Big(value, 4) + Big(1, 4);
  return Box("clap", body);
}

TEST(HeicGrids, AreJoinedCroppedAndTurnedInTheStatedOrder) {
  const cv::Mat scene = Scene(192, 128);
  HeicGrid grid = GridOf(scene);
  const cv::Mat whole = Must(Decode(Heic(grid))).bgr;
  EXPECT_LE(Difference(whole, scene({0, 0, 171, 101})), 2.5);

  const std::string quarter_turn = Box("irot", "\1");
  cv::Mat expected;
  grid.properties = {Aperture(71, 41, 10, -20), quarter_turn};
  cv::rotate(whole({60, 10, 71, 41}), expected, cv::ROTATE_90_COUNTERCLOCKWISE);
  EXPECT_EQ(Difference(Must(Decode(Heic(grid))).bgr, expected), 0);

  grid.properties = {quarter_turn, Box("imir", "\1"), Aperture(71, 41, 10, -20)};
  cv::rotate(whole, expected, cv::ROTATE_90_COUNTERCLOCKWISE);
  cv::flip(expected, expected, 1);
  EXPECT_EQ(Difference(Must(Decode(Heic(grid))).bgr, expected({25, 45, 71, 41})), 0);

  grid.properties = {Aperture(172, 41, 0, 0)};
  EXPECT_REASON(Decode(Heic(grid)), "IMAGE_DAMAGED");
}

TEST(HeicGrids, FollowTheContainersColourCoding) {
  // Full-range BT.601 stores this as Y 124, Cb 86, Cr 182.
  HeicGrid grid{{Heic(cv::Mat(64, 64, CV_8UC3, cv::Scalar(50, 100, 200)))}, 1, {64, 64}, {64, 64}};
  const auto expect = [&](int matrix, int range, const cv::Scalar& bgr) {
    grid.properties = {Box("colr", "nclx" + Big(0, 4) + Big(matrix, 2) + Big(range, 1))};
    EXPECT_LE(Difference(Must(Decode(Heic(grid))).bgr, cv::Mat(64, 64, CV_8UC3, bgr)), 1.5);
  };
  expect(6, 0x80, {50, 100, 200});
  expect(1, 0, {37, 106, 223});
  expect(0, 0x80, {86, 124, 182});
}

TEST(HeicGrids, MustAgreeWithTheirTiles) {
  const std::string tile = Heic(Scene(256, 256));
  const auto decode = [&](size_t tiles, int columns, cv::Size size, cv::Size tile_size) {
    return Decode(Heic(HeicGrid{std::vector(tiles, tile), columns, size, tile_size}));
  };
  EXPECT_OK(decode(2, 2, {512, 256}, {256, 256}));
  EXPECT_REASON(decode(3, 2, {512, 256}, {256, 256}), "IMAGE_DAMAGED");
  EXPECT_REASON(decode(2, 2, {8000, 8000}, {256, 256}), "IMAGE_DAMAGED");
  EXPECT_REASON(decode(1, 1, {64, 64}, {64, 64}), "IMAGE_DAMAGED");      // The stream is larger,
  EXPECT_REASON(decode(1, 1, {512, 512}, {512, 512}), "IMAGE_DAMAGED");  // and smaller.
  EXPECT_REASON(decode(1, 1, {8000, 8000}, {8000, 8000}), "IMAGE_TOO_COMPLEX");
  EXPECT_REASON(decode(4, 2, {8001, 8001}, {8000, 8000}), "IMAGE_TOO_COMPLEX");
  EXPECT_REASON(decode(1, 1, {9000, 9000}, {9000, 9000}), "IMAGE_TOO_MANY_PIXELS");
}

TEST(HeicGrids, HaveALimitOnTheMemoryOfOneRow) {
  const std::string tile = Heic(Scene(64, 4096), 1, 10, "444");
  const auto decode = [&](int columns) {
    const HeicGrid grid{std::vector(columns, tile), columns, {64 * columns, 4096}, {64, 4096}};
    return Decode(Heic(grid) + Box("free", std::string(1 << 16, 0)));  // Long enough for a photo.
  };
  EXPECT_OK(decode(2));
  // A tile takes 1.5 MiB.
  EXPECT_REASON(decode(201), "IMAGE_TOO_COMPLEX");
}

TEST(HeicFiles, ComeInEveryChromaFormatAndDepth) {
  const cv::Mat scene = Scene(150, 90);
  for (const char* chroma : {"420", "422", "444"}) {
    for (const int bits : {8, 10}) {
      EXPECT_LE(Difference(Must(Decode(Heic(scene, 1, bits, chroma))).bgr, scene), 2)
          << chroma << " " << bits;
    }
  }
}

TEST(HeicFiles, WithMoreParameterSetsThanAPhotoNeedsAreRefused) {
  HeicGrid grid{{Heic(Scene(64, 64))}, 1, {64, 64}, {64, 64}};
  const image::HeifFile tile = Must(image::ParseHeif(grid.tiles[0]));
  const std::string config(tile.items.at(tile.primary).Property("hvcC"));
  const std::string picture_set = config.substr(config.rfind("\x44\x01"));
  for (int extra = 1; extra <= 6; ++extra) {
    grid.before_each_tile += Big(picture_set.size(), 4) + picture_set;
    EXPECT_REASON(Decode(Heic(grid)), extra <= 5 ? "" : "IMAGE_DAMAGED");
  }
}

TEST(HeicFiles, WithEndlessPartsOrAnotherCodecAreRefused) {
  std::string file = Heic(Scene(64, 64));
  std::string endless = file;
  for (int i = 0; i < 60'000; ++i) endless += Box("free", "");
  EXPECT_REASON(Decode(endless), "IMAGE_TOO_COMPLEX");
  EXPECT_REASON(Decode(file.replace(file.find("hvc1"), 4, "av01")), "IMAGE_FORMAT_UNSUPPORTED");
}

}  // namespace
}  // namespace lintel::testing
