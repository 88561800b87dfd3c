#include "core/model/narrow/scan.h"

#include <algorithm>
#include <array>

#include "core/model/narrow/vector_clones.h"

namespace lintel {
namespace {

// The products of consecutive rows with `direction`. Each lane sums on its own, so the compiler
// may vectorise without reordering, and a row's product does not depend on where the row lies.
LINTEL_VECTOR_CLONES void RowProducts(const float* rows, std::span<const float> direction,
                                      std::span<float> products) {
  constexpr size_t kLanes = 16;
  const size_t whole = direction.size() / kLanes * kLanes;
  for (float& product : products) {
    std::array<float, kLanes> lanes{};
    for (size_t i = 0; i < whole; i += kLanes) {
#pragma GCC unroll 1
      for (size_t j = 0; j < kLanes; ++j) lanes[j] += rows[i + j] * direction[i + j];
    }
    product = 0;
    for (size_t i = whole; i < direction.size(); ++i) product += rows[i] * direction[i];
    for (const float lane : lanes) product += lane;
    rows += direction.size();
  }
}

struct ScanHit {
  float product;
  Number person;
  size_t index;
};

bool IsBetterHit(const ScanHit& a, const ScanHit& b) {
  return a.product != b.product ? a.product > b.product : a.person < b.person;
}

}  // namespace

std::vector<size_t> LargestProducts(const RowTable& rows, std::span<const float> direction,
                                    size_t count) {
  if (count == 0) return {};
  std::vector<ScanHit> best;  // A heap with the worst on top.
  std::array<float, RowTable::kChunkRows> products{};
  for (size_t first = 0; first < rows.size(); first += products.size()) {
    const size_t filled = std::min(products.size(), rows.size() - first);
    RowProducts(rows.Row(first).data(), direction, std::span(products).first(filled));
    for (size_t i = 0; i < filled; ++i) {
      if (best.size() == count && products[i] < best.front().product) continue;
      best.push_back({products[i], rows.Person(first + i), first + i});
      std::ranges::push_heap(best, IsBetterHit);
      if (best.size() > count) {
        std::ranges::pop_heap(best, IsBetterHit);
        best.pop_back();
      }
    }
  }
  std::ranges::sort_heap(best, IsBetterHit);
  std::vector<size_t> indices(best.size());
  std::ranges::transform(best, indices.begin(), &ScanHit::index);
  return indices;
}

}  // namespace lintel
