// The kernels, on data that stays in the cache, and what one core can read from memory.

#include <array>
#include <cstdint>
#include <vector>

#include "core/base/vector_clones.h"
#include "core/model/narrow/code_block.h"
#include "core/model/narrow/outer_products.h"
#include "core/model/wide/dot_products.h"
#include "core/store/crypto.h"
#include "tools/bench/inputs.h"

namespace lintel::bench {
namespace {

void KernelMultiplyCodes(benchmark::State& state) {
  const CodeKernel& kernel = CodeKernels()[state.range()];
  CodeBlock block;
  for (size_t row = 0; row < CodeBlock::kRows; ++row) block.Set(row, Codes(Generated(row)));
  const Codes direction(Generated(CodeBlock::kRows));
  Repeat(state, [&] {
    CodeProducts products;
    kernel.multiply(block, direction, block, products);
    return products;
  });
  state.SetLabel(kernel.name);
  state.SetBytesProcessed(state.iterations() * block.values.size());
}

void KernelEncodeRow(benchmark::State& state) {
  Repeat(state, [row = Generated(0)] { return Codes(row); });
}

void KernelOuterProducts(benchmark::State& state) {
  constexpr size_t kDepth = 64;
  const std::vector<double> columns(kWidth * kDepth, 1);
  std::vector<double> scatter(kWidth * kWidth);
  Repeat(state, [&] {
    AddOuterProducts(columns, columns, kDepth, MatrixPart::kLowerTriangle, scatter);
    return scatter[0];
  });
  state.SetItemsProcessed(state.iterations() * kDepth);
}

void KernelDotProducts(benchmark::State& state) {
  constexpr size_t kRows = 16;
  const std::vector<Template> rows(kRows, Template(15'104, 1));
  std::array<const float*, kRows> starts;
  for (size_t i = 0; i < kRows; ++i) starts[i] = rows[i].data();
  Repeat(state, [&] {
    std::array<double, kRows> products;
    DotProducts(starts, rows[0], products.data());
    return products;
  });
  state.SetBytesProcessed(state.iterations() * kRows * rows[0].size() * sizeof(float));
}

void KernelUnsealTemplate(benchmark::State& state) {
  const Key key = RandomKey();
  const std::string sealed = Seal(key, "", RandomBytes(kWidth * sizeof(float)));
  Repeat(state, [&] { return Unseal(key, "", sealed).value(); });
}

// Reads `streams` parts side by side, and prefetches, as a scan may.
LINTEL_VECTOR_CLONES uint64_t SumOfWords(std::span<const uint64_t> words, size_t streams) {
  constexpr size_t kLine = kCacheLine / sizeof(uint64_t);
  constexpr size_t kAhead = 128 * kLine;
  const size_t part = words.size() / streams;
  std::array<uint64_t, kLine> sums{};
  for (size_t offset = 0; offset < part; offset += kLine) {
    for (size_t i = offset; i < words.size(); i += part) {
      __builtin_prefetch(&words[std::min(i + kAhead / streams, words.size() - 1)], 0, 2);
#pragma GCC unroll 1
      for (size_t j = 0; j < kLine; ++j) sums[j] += words[i + j];
    }
  }
  uint64_t total = 0;
  for (const uint64_t sum : sums) total += sum;
  return total;
}

void Bandwidth(benchmark::State& state) {
  constexpr size_t kBytes = size_t{1} << 30;
  static const std::vector<uint64_t> words(kBytes / sizeof(uint64_t), 1);
  Repeat(state, [&] { return SumOfWords(words, state.range()); });
  state.SetBytesProcessed(state.iterations() * kBytes);
}

BENCHMARK(KernelMultiplyCodes)->DenseRange(0, static_cast<int>(CodeKernels().size()) - 1);
BENCHMARK(KernelEncodeRow);
BENCHMARK(KernelOuterProducts);
BENCHMARK(KernelDotProducts);
BENCHMARK(KernelUnsealTemplate);
BENCHMARK(Bandwidth)->Arg(1)->Arg(4);

}  // namespace
}  // namespace lintel::bench
