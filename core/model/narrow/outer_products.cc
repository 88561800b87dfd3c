#include "core/model/narrow/outer_products.h"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "core/base/error.h"
#include "core/base/vector_clones.h"

namespace lintel {
namespace {

// A tile of C stays in registers while the columns of A and B pass by.
constexpr size_t kTileRows = 16;
constexpr size_t kTileColumns = 4;
using Tile = std::array<std::array<double, kTileRows>, kTileColumns>;

// Packs kHeight rows from `first` on, column by column, with zeros below the matrix's last row.
// Unpacked, columns a power of two apart would compete for the same few cache lines.
template <size_t kHeight>
void PackRows(std::span<const double> matrix, size_t rows, size_t first, double* packed) {
  for (size_t at = first; at < matrix.size(); at += rows, packed += kHeight) {
    if (first + kHeight <= rows) {
      for (size_t i = 0; i < kHeight; ++i) packed[i] = matrix[at + i];
    } else {
      for (size_t i = 0; i < kHeight; ++i) packed[i] = first + i < rows ? matrix[at + i] : 0;
    }
  }
}

// Adds the tile of packed `a` and `b` to as much of it as lies within C.
LINTEL_VECTOR_CLONES void AddTile(const double* a, const double* b, size_t depth, double* c,
                                  size_t stride, size_t height, size_t width) {
  Tile tile{};
  for (size_t k = 0; k < depth; ++k, a += kTileRows, b += kTileColumns) {
#pragma GCC unroll 4
    for (size_t j = 0; j < kTileColumns; ++j) {
#pragma omp simd
      for (size_t i = 0; i < kTileRows; ++i) tile[j][i] += a[i] * b[j];
    }
  }
  // A copy, because indexing `tile` by a variable would keep it out of registers.
  const Tile sums = tile;
  for (size_t j = 0; j < width; ++j) {
    for (size_t i = 0; i < height; ++i) c[j * stride + i] += sums[j][i];
  }
}

}  // namespace

void AddOuterProducts(std::span<const double> a, std::span<const double> b, size_t depth,
                      MatrixPart part, std::span<double> c) {
  if (depth == 0) return;
  const size_t rows = a.size() / depth;
  const size_t columns = b.size() / depth;
  LINTEL_CHECK(c.size() == rows * columns);
  std::vector<double> packed_b((columns + kTileColumns - 1) / kTileColumns * kTileColumns * depth);
  for (size_t j = 0; j < columns; j += kTileColumns) {
    PackRows<kTileColumns>(b, columns, j, &packed_b[j * depth]);
  }
  // The strip of A is packed for each row of tiles, aligned to a cache line, and stays in the L1
  // cache.
  std::vector<double> room(kTileRows * depth + kCacheLine / sizeof(double));
  void* start = room.data();
  size_t bytes = room.size() * sizeof(double);
  auto* const packed_a = static_cast<double*>(std::align(kCacheLine, 1, start, bytes));
  for (size_t i = 0; i < rows; i += kTileRows) {
    PackRows<kTileRows>(a, rows, i, packed_a);
    const size_t end = part == MatrixPart::kWhole ? columns : std::min(columns, i + kTileRows);
    for (size_t j = 0; j < end; j += kTileColumns) {
      AddTile(packed_a, &packed_b[j * depth], depth, &c[j * rows + i], rows,
              std::min(kTileRows, rows - i), std::min(kTileColumns, columns - j));
    }
  }
}

}  // namespace lintel
