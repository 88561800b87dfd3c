#include "core/model/narrow/scan.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <limits>

#include "core/base/vector_clones.h"
#include "core/model/narrow/unit_vector.h"

namespace lintel {
namespace {

// Bit i is set if row i's product may be `least` or more, by the bound in code_block.h.
LINTEL_VECTOR_CLONES uint32_t RowsThatMayReach(const CodeBlock& block, const Codes& direction,
                                               const CodeProducts& products, float least) {
  static constexpr auto kRowBits = [] {
    std::array<uint32_t, CodeBlock::kRows> bits{};
    for (size_t i = 0; i < bits.size(); ++i) bits[i] = uint32_t{1} << i;
    return bits;
  }();
  uint32_t reaching = 0;
#pragma GCC unroll 1
  for (size_t i = 0; i < CodeBlock::kRows; ++i) {
    const float bound =
        block.steps[i] * direction.step * (products[i] + block.slacks[i] + direction.slack);
    reaching |= kRowBits[i] * static_cast<uint32_t>(bound >= least);
  }
  return reaching;
}

// Prefetches the block's steps and slacks, and the pointer to its values.
void PrefetchHeader(const CodeBlock& block) {
  for (size_t offset = 0; offset < sizeof block + kCacheLine; offset += kCacheLine) {
    __builtin_prefetch(reinterpret_cast<const char*>(&block) + std::min(offset, sizeof block));
  }
}

struct ScanHit {
  double product;
  RecordNumber person;
  size_t index;

  bool operator<(const ScanHit& other) const {  // "Is better than".
    return product != other.product ? product > other.product : person < other.person;
  }
};

}  // namespace

std::vector<size_t> LargestProducts(const RowTable& rows, std::span<const float> direction,
                                    size_t count, const CodeKernel& kernel) {
  if (count == 0) return {};
  const Codes codes(direction);
  std::vector<ScanHit> best;  // A heap with the worst on top.
  double least = -std::numeric_limits<double>::infinity();
  for (size_t first = 0; first < rows.size(); first += CodeBlock::kRows) {
    const auto ahead = [&](size_t blocks) -> const CodeBlock& {
      return rows.Block(std::min(first + blocks * CodeBlock::kRows, rows.size() - 1));
    };
    PrefetchHeader(ahead(2));
    CodeProducts products;
    kernel.multiply(ahead(0), codes, ahead(1), products);
    for (uint32_t reaching = RowsThatMayReach(ahead(0), codes, products, least); reaching != 0;
         reaching &= reaching - 1) {
      const size_t index = first + std::countr_zero(reaching);
      if (index >= rows.size()) break;
      const double product = ExactProduct(rows.Row(index), direction);
      if (product < least) continue;
      best.push_back({product, rows.Person(index), index});
      std::ranges::push_heap(best, std::less());
      if (best.size() > count) {
        std::ranges::pop_heap(best, std::less());
        best.pop_back();
      }
      if (best.size() == count) least = best.front().product;
    }
  }
  std::ranges::sort_heap(best, std::less());
  std::vector<size_t> indices(best.size());
  std::ranges::transform(best, indices.begin(), &ScanHit::index);
  return indices;
}

}  // namespace lintel
