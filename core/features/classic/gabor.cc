#include "core/features/classic/gabor.h"

#include <opencv2/core.hpp>

#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

namespace lintel {
namespace {

constexpr int kBandSize = kGaborGrid * kGaborGrid;
using Complex = std::complex<float>;

// Keeping every 8th pixel adds together the frequencies that are equal modulo 16. So a band is a
// 16 x 16 inverse transform of the filtered spectrum, folded; and a wavelet passes few frequencies.
struct Tap {
  int frequency;  // In the 128 x 128 spectrum.
  int folded;     // In the 16 x 16 one.
  Complex gain;
};

// The spectrum of psi is exp(-s |w - k|^2) - exp(-s (|w|^2 + |k|^2)), s = sigma^2 / (2 |k|^2). The
// second term peaks at 3e-9, so it is left out with every other negligible gain.
std::vector<Tap> WaveletTaps(int scale, int orientation) {
  constexpr double kPi = std::numbers::pi;
  constexpr double kSigma = 2 * kPi;
  constexpr double kNegligibleExponent = 12;
  constexpr double kRadiansPerBin = 2 * kPi / kGaborSide;
  const std::complex<double> k = std::polar(kPi / 2 / std::pow(std::numbers::sqrt2, scale),
                                            orientation * kPi / kGaborOrientations);
  std::vector<Tap> taps;
  for (int y = -kGaborSide / 2; y < kGaborSide / 2; ++y) {
    for (int x = -kGaborSide / 2; x < kGaborSide / 2; ++x) {
      const std::complex<double> w(x * kRadiansPerBin, y * kRadiansPerBin);
      const double exponent = kSigma * kSigma * std::norm(w - k) / (2 * std::norm(k));
      if (exponent > kNegligibleExponent) continue;
      const int row = (y + kGaborSide) % kGaborSide;
      const int column = (x + kGaborSide) % kGaborSide;
      // This phase moves the samples to the middle of their cells.
      const double phase = (w.real() + w.imag()) * kGaborStep / 2;
      taps.push_back({row * kGaborSide + column,
                      (row % kGaborGrid) * kGaborGrid + column % kGaborGrid,
                      Complex(std::polar(std::exp(-exponent), phase))});
    }
  }
  return taps;
}

const std::vector<std::vector<Tap>>& Wavelets() {
  static const auto wavelets = [] {
    std::vector<std::vector<Tap>> all;
    for (int v = 0; v < kGaborScales; ++v) {
      for (int u = 0; u < kGaborOrientations; ++u) all.push_back(WaveletTaps(v, u));
    }
    return all;
  }();
  return wavelets;
}

void StandardiseBand(float* values) {
  // In grey levels. Below this a band holds rounding, which must not be blown up into features.
  constexpr double kEmptyBand = 1e-4;
  cv::Mat1f band(1, kBandSize, values);
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(band, mean, deviation);
  const double scale = deviation[0] > kEmptyBand ? 1 / deviation[0] : 0;
  band.convertTo(band, CV_32F, scale, -mean[0] * scale);
}

}  // namespace

Template GaborMagnitudes(const cv::Mat1f& image) {
  cv::Mat transformed;
  cv::dft(image, transformed, cv::DFT_COMPLEX_OUTPUT | cv::DFT_SCALE);
  const auto* spectrum = transformed.ptr<Complex>();

  Template magnitudes(kGaborSize);
  float* band = magnitudes.data();
  for (const std::vector<Tap>& wavelet : Wavelets()) {
    std::array<Complex, kBandSize> folded{};
    for (const Tap& tap : wavelet) folded[tap.folded] += tap.gain * spectrum[tap.frequency];
    cv::Mat view(kGaborGrid, kGaborGrid, CV_32FC2, folded.data());
    cv::dft(view, view, cv::DFT_INVERSE);
    for (int i = 0; i < kBandSize; ++i) {
      band[i] =
          std::sqrt(folded[i].real() * folded[i].real() + folded[i].imag() * folded[i].imag());
    }
    StandardiseBand(band);
    band += kBandSize;
  }
  return magnitudes;
}

}  // namespace lintel
