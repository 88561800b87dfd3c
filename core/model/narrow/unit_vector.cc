#include "core/model/narrow/unit_vector.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/base/vector_clones.h"

namespace lintel {
namespace {

double ScaleToUnit(double squared_length) {
  return squared_length > 0 ? 1 / std::sqrt(squared_length) : 0;
}

}  // namespace

LINTEL_VECTOR_CLONES double ExactProduct(std::span<const float> a, std::span<const float> b) {
  constexpr size_t kLanes = 16;
  const size_t whole = a.size() / kLanes * kLanes;
  std::array<double, kLanes> lanes{};
  for (size_t i = 0; i < whole; i += kLanes) {
#pragma GCC unroll 1
    for (size_t j = 0; j < kLanes; ++j) lanes[j] += double{a[i + j]} * b[i + j];
  }
  for (size_t i = whole; i < a.size(); ++i) lanes[i - whole] += double{a[i]} * b[i];
  return std::accumulate(lanes.begin(), lanes.end(), 0.0);
}

double InnerProduct(std::span<const double> a, std::span<const double> b) {
  LINTEL_CHECK(a.size() == b.size());
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

std::vector<double> UnitVector(const Template& face) { return MeanFace({&face, 1}); }

std::vector<double> MeanFace(std::span<const Template> faces) {
  LINTEL_CHECK(!faces.empty());
  std::vector<double> mean(faces[0].size());
  for (const Template& face : faces) {
    LINTEL_CHECK(face.size() == mean.size());
    const double weight = ScaleToUnit(ExactProduct(face, face)) / faces.size();
    for (size_t i = 0; i < mean.size(); ++i) mean[i] += weight * face[i];
  }
  return mean;
}

Template RowOf(std::span<const Template> faces) {
  const std::vector<double> mean = MeanFace(faces);
  const double scale = ScaleToUnit(InnerProduct(mean, mean));
  Template row(mean.size());
  std::ranges::transform(mean, row.begin(),
                         [scale](double value) { return static_cast<float>(scale * value); });
  return row;
}

}  // namespace lintel
