#include "core/model/wide/dot_products.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "core/base/vector_clones.h"

namespace lintel {

namespace {

// Rows read side by side share the loads of the vector and keep several memory streams going.
constexpr size_t kRowsAtOnce = 4;
constexpr size_t kLanes = 16;
using RowGroup = std::array<const float*, kRowsAtOnce>;
using Lanes = std::array<float, kLanes>;

// Adds up the products of the first `size` values, a multiple of kLanes, lane by lane.
LINTEL_VECTOR_CLONES void SumLanes(const RowGroup& rows, const float* vector, size_t size,
                                   std::array<Lanes, kRowsAtOnce>& result) {
  std::array<Lanes, kRowsAtOnce> sums{};
  for (size_t i = 0; i < size; i += kLanes) {
#pragma GCC unroll 4
    for (size_t r = 0; r < kRowsAtOnce; ++r) {
#pragma omp simd
      for (size_t lane = 0; lane < kLanes; ++lane) {
        sums[r][lane] += rows[r][i + lane] * vector[i + lane];
      }
    }
  }
  result = sums;
}

}  // namespace

void DotProducts(std::span<const float* const> rows, std::span<const float> vector,
                 double* products) {
  const size_t whole = vector.size() - vector.size() % kLanes;
  for (size_t first = 0; first < rows.size(); first += kRowsAtOnce) {
    const size_t count = std::min(kRowsAtOnce, rows.size() - first);
    RowGroup group;
    for (size_t r = 0; r < kRowsAtOnce; ++r) group[r] = rows[first + std::min(r, count - 1)];
    std::array<Lanes, kRowsAtOnce> sums;
    SumLanes(group, vector.data(), whole, sums);
    for (size_t r = 0; r < count; ++r) {
      double product = 0;
      for (const float lane : sums[r]) product += lane;
      for (size_t i = whole; i < vector.size(); ++i) product += double{group[r][i]} * vector[i];
      products[first + r] = product;
    }
  }
}

}  // namespace lintel
