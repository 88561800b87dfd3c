#include "core/features/classic/classic_features.h"

#include <gtest/gtest.h>
#include <opencv2/core.hpp>

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "core/features/classic/gabor.h"
#include "core/features/classic/lbp.h"

namespace lintel {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr std::array kKinds = {Features::kPixel, Features::kLbp, Features::kGabor};

cv::Mat1b Noise(int width, int height) {
  cv::Mat1b image(height, width);
  cv::RNG(7).fill(image, cv::RNG::UNIFORM, 0, 100);
  return image;
}

TEST(ClassicFeatures, HaveZeroMeanAndUnitLengthFromAnySize) {
  EXPECT_EQ(ClassicFeatureSize(Features::kPixel), 4096);
  EXPECT_EQ(ClassicFeatureSize(Features::kLbp), 15104);
  EXPECT_EQ(ClassicFeatureSize(Features::kGabor), 10240);
  for (const Features kind : kKinds) {
    for (const cv::Size size : {cv::Size(9, 1), {32, 32}, {92, 112}, {168, 192}, {3, 500}}) {
      const auto features = ClassicFeatures(kind, Noise(size.width, size.height));
      ASSERT_TRUE(features) << size;
      EXPECT_EQ(features->size(), ClassicFeatureSize(kind));
      EXPECT_NEAR(cv::mean(*features)[0], 0, 1e-7);
      EXPECT_NEAR(cv::norm(*features), 1, 1e-5);
    }
  }
}

TEST(ClassicFeatures, AFlatImageHasNone) {
  for (const int level : {0, 77, 255}) {
    for (const int side : {1, 50, 301}) {
      const cv::Mat1b flat(side, side, static_cast<uchar>(level));
      for (const Features kind : kKinds) EXPECT_FALSE(ClassicFeatures(kind, flat));
    }
  }
}

TEST(ClassicFeatures, IgnoreBrightnessContrastAndWhatSurroundsTheCrop) {
  const cv::Mat1b crop = Noise(200, 200)(cv::Rect(9, 5, 128, 128));
  const cv::Mat1b brighter = crop * 2 + 30;
  for (const Features kind : kKinds) {
    EXPECT_LT(cv::norm(*ClassicFeatures(kind, crop), *ClassicFeatures(kind, brighter)), 0.02);
  }
}

TEST(ClassicFeatures, LbpIsTheRootOfThePlainCounts) {
  const Template lbp = *ClassicFeatures(Features::kLbp, Noise(128, 128));
  Template counts = LbpCounts(Noise(128, 128));
  EXPECT_EQ(PlainLbpCounts(lbp), counts);
  for (float& count : counts) count = std::sqrt(count);
  EXPECT_LT(cv::norm(*Standardised(counts), lbp), 1e-6);
}

TEST(Lbp, FollowsItsDefinition) {
  std::vector<int> bins;
  for (int pattern = 0, next = 0; pattern < 256; ++pattern) {
    const std::bitset<8> bits(pattern);
    int changes = 0;
    for (int k = 0; k < 8; ++k) changes += bits[k] != bits[(k + 1) % 8];
    bins.push_back(changes <= 2 ? next++ : 58);
  }
  const cv::Mat1f image(Noise(128, 128));
  const auto at = [&](int x, int y) { return image(std::clamp(y, 0, 127), std::clamp(x, 0, 127)); };
  Template expected(kLbpSize);
  for (int y = 0; y < 128; ++y) {
    for (int x = 0; x < 128; ++x) {
      int pattern = 0;
      for (int k = 0; k < 8; ++k) {
        const double u = x + 2 * std::cos(k * kPi / 4);
        const double v = y + 2 * std::sin(k * kPi / 4);
        const int left = cvFloor(u);
        const int top = cvFloor(v);
        const double level =
            std::lerp(std::lerp(at(left, top), at(left + 1, top), u - left),
                      std::lerp(at(left, top + 1), at(left + 1, top + 1), u - left), v - top);
        if (level >= at(x, y) - 1e-3) pattern |= 1 << k;
      }
      ++expected[(y / 8 * 16 + x / 8) * 59 + bins[pattern]];
    }
  }
  EXPECT_EQ(LbpCounts(image), expected);
}

TEST(Gabor, EqualsDirectConvolution) {
  const cv::Mat1f image(Noise(128, 128));
  const Template magnitudes = GaborMagnitudes(image);
  for (const int band : {0, 11, 21, 39}) {
    const int scale = band / 8;
    const auto k = std::polar(kPi / 2 / std::pow(2, scale / 2.0), band % 8 * kPi / 8);
    cv::Mat1d expected(1, 256);
    std::vector<std::complex<double>> sums(256);
    for (int y = -64; y < 64; ++y) {
      for (int x = -64; x < 64; ++x) {
        const double envelope = std::exp(-std::norm(k) * (x * x + y * y) / (8 * kPi * kPi));
        if (envelope < 1e-5) continue;
        const auto psi = std::polar(envelope, k.real() * x + k.imag() * y);
        for (int i = 0; i < 256; ++i) {
          sums[i] +=
              psi * double{image((i / 16 * 8 + 132 - y) % 128, (i % 16 * 8 + 132 - x) % 128)};
        }
      }
    }
    for (int i = 0; i < 256; ++i) expected(i) = std::abs(sums[i]);
    cv::Scalar mean;
    cv::Scalar deviation;
    cv::meanStdDev(expected, mean, deviation);
    for (int i = 0; i < 256; ++i) {
      ASSERT_NEAR(magnitudes[band * 256 + i], (expected(i) - mean[0]) / deviation[0], 0.01) << band;
    }
  }
}

}  // namespace
}  // namespace lintel
