#pragma once

#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "core/base/error.h"
#include "core/base/types.h"

namespace lintel {

inline double InnerProduct(std::span<const double> a, std::span<const double> b) {
  LINTEL_CHECK(a.size() == b.size());
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

// Zero stays zero, and so resembles nobody.
inline std::vector<double> UnitVector(std::vector<double> values) {
  const double length = std::sqrt(InnerProduct(values, values));
  const double scale = length > 0 ? 1 / length : 0;
  for (double& value : values) value *= scale;
  return values;
}

inline std::vector<double> UnitVector(const Template& face) {
  return UnitVector(std::vector<double>(face.begin(), face.end()));
}

// The mean of the faces, each at unit length.
inline std::vector<double> MeanFace(std::span<const Template> faces) {
  LINTEL_CHECK(!faces.empty());
  std::vector<double> mean(faces[0].size());
  const double share = 1.0 / faces.size();
  for (const Template& face : faces) {
    LINTEL_CHECK(face.size() == mean.size());
    const std::vector<double> unit = UnitVector(face);
    for (size_t i = 0; i < mean.size(); ++i) mean[i] += share * unit[i];
  }
  return mean;
}

}  // namespace lintel
