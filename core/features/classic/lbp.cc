#include "core/features/classic/lbp.h"

#include <opencv2/core.hpp>

#include <array>
#include <bit>
#include <cstdint>
#include <numbers>

namespace lintel {
namespace {

constexpr int kRadius = 2;
constexpr int kPaddedSide = kLbpSide + 2 * kRadius;
// Grey levels this close are equal: rounding must not turn an even patch into texture.
constexpr float kTie = 1e-3F;

constexpr std::array<uint8_t, 256> kBinOfPattern = [] {
  std::array<uint8_t, 256> bins{};
  uint8_t next = 0;
  for (int i = 0; i < 256; ++i) {
    const auto pattern = static_cast<uint8_t>(i);
    const int changes = std::popcount(static_cast<uint8_t>(pattern ^ std::rotl(pattern, 1)));
    bins[i] = changes <= 2 ? next++ : kLbpBins - 1;
  }
  return bins;
}();

// The image at sqrt(2) steps of `across` and of `down` from the centre, bilinearly.
float DiagonalNeighbour(const float* centre, int across, int down) {
  constexpr float kFar = std::numbers::sqrt2_v<float> - 1;
  constexpr float kNear = 1 - kFar;
  const float* corner = centre + across + down;
  return kNear * kNear * corner[0] + kNear * kFar * (corner[across] + corner[down]) +
         kFar * kFar * corner[across + down];
}

int PatternAt(const float* centre) {
  constexpr int kDown = kPaddedSide;
  const float level = *centre - kTie;
  const auto bit = [level](float neighbour, int k) { return neighbour >= level ? 1 << k : 0; };
  return bit(centre[kRadius], 0) | bit(DiagonalNeighbour(centre, 1, kDown), 1) |
         bit(centre[kRadius * kDown], 2) | bit(DiagonalNeighbour(centre, -1, kDown), 3) |
         bit(centre[-kRadius], 4) | bit(DiagonalNeighbour(centre, -1, -kDown), 5) |
         bit(centre[-kRadius * kDown], 6) | bit(DiagonalNeighbour(centre, 1, -kDown), 7);
}

}  // namespace

Template LbpCounts(const cv::Mat1f& image) {
  cv::Mat1f padded;
  cv::copyMakeBorder(image, padded, kRadius, kRadius, kRadius, kRadius,
                     cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
  Template counts(kLbpSize);
  for (int y = 0; y < kLbpSide; ++y) {
    // A loop of its own, which the compiler can vectorise.
    std::array<int, kLbpSide> patterns;
    const float* row = padded[y + kRadius] + kRadius;
    for (int x = 0; x < kLbpSide; ++x) patterns[x] = PatternAt(row + x);

    float* cells = &counts[(y / kLbpCellSide) * kLbpCellsAcross * kLbpBins];
    for (int x = 0; x < kLbpSide; ++x) {
      ++cells[(x / kLbpCellSide) * kLbpBins + kBinOfPattern[patterns[x]]];
    }
  }
  return counts;
}

}  // namespace lintel
