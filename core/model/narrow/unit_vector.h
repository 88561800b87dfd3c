#pragma once

#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "core/base/error.h"
#include "core/base/types.h"

namespace lintel {

inline double InnerProduct(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// Zero stays zero, and so resembles nobody.
inline std::vector<double> UnitVector(std::vector<double> values) {
  const double length = std::sqrt(InnerProduct(values, values));
  for (double& value : values) value = length > 0 ? value / length : 0;
  return values;
}

inline std::vector<double> UnitVector(const Template& face) {
  return UnitVector(std::vector<double>(face.begin(), face.end()));
}

// The direction of the mean of the faces, each at unit length: a person's row.
inline std::vector<double> MeanDirection(std::span<const Template> faces) {
  LINTEL_CHECK(!faces.empty());
  std::vector<double> sum(faces[0].size());
  for (const Template& face : faces) {
    LINTEL_CHECK(face.size() == sum.size());
    const std::vector<double> unit = UnitVector(face);
    for (size_t i = 0; i < sum.size(); ++i) sum[i] += unit[i];
  }
  return UnitVector(std::move(sum));
}

}  // namespace lintel
