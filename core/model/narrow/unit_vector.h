#pragma once

#include <span>
#include <vector>

#include "core/base/types.h"

namespace lintel {

// A product of two floats is exact as a double, and the order of the sum is fixed. So the result is
// the same on every CPU, and wherever the vectors lie.
double ExactProduct(std::span<const float> a, std::span<const float> b);

double InnerProduct(std::span<const double> a, std::span<const double> b);

// Zero stays zero, and so resembles nobody.
std::vector<double> UnitVector(const Template& face);

// The mean of the faces, each at unit length.
std::vector<double> MeanFace(std::span<const Template> faces);

// A person's row: the mean of their faces, at unit length.
Template RowOf(std::span<const Template> faces);

}  // namespace lintel
