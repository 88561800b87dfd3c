#include "core/model/narrow/outer_products.h"

#include <array>

#include "core/base/error.h"
#include "core/model/narrow/vector_clones.h"

namespace lintel {
namespace {

// A tile of C stays in registers while the columns of A and B pass by.
constexpr size_t kTileRows = 8;
constexpr size_t kTileColumns = 4;

LINTEL_VECTOR_CLONES void AddTile(const double* a, size_t rows, const double* b, size_t columns,
                                  size_t depth, double* c) {
  std::array<std::array<double, kTileRows>, kTileColumns> tile{};
  for (size_t k = 0; k < depth; ++k, a += rows, b += columns) {
    for (size_t j = 0; j < kTileColumns; ++j) {
#pragma GCC unroll 1  // Unrolled first, it would not be vectorised.
      for (size_t i = 0; i < kTileRows; ++i) tile[j][i] += a[i] * b[j];
    }
  }
  for (size_t j = 0; j < kTileColumns; ++j) {
    for (size_t i = 0; i < kTileRows; ++i) c[j * rows + i] += tile[j][i];
  }
}

}  // namespace

void AddOuterProducts(std::span<const double> a, std::span<const double> b, size_t depth,
                      MatrixPart part, std::span<double> c) {
  if (depth == 0) return;
  const size_t rows = a.size() / depth;
  const size_t columns = b.size() / depth;
  LINTEL_CHECK(c.size() == rows * columns);
  const size_t tiled_rows = rows - rows % kTileRows;
  const size_t tiled_columns = columns - columns % kTileColumns;
  for (size_t j = 0; j < tiled_columns; j += kTileColumns) {
    const size_t first = part == MatrixPart::kWhole ? 0 : j - j % kTileRows;
    for (size_t i = first; i < tiled_rows; i += kTileRows) {
      AddTile(&a[i], rows, &b[j], columns, depth, &c[j * rows + i]);
    }
  }
  for (size_t j = 0; j < columns; ++j) {
    for (size_t i = j < tiled_columns ? tiled_rows : 0; i < rows; ++i) {
      for (size_t k = 0; k < depth; ++k) c[j * rows + i] += a[k * rows + i] * b[k * columns + j];
    }
  }
}

}  // namespace lintel
