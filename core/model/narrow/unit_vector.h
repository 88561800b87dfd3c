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

}  // namespace lintel
