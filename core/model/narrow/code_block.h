#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace lintel {

// A vector in 8 bits a value: x = step (c + e), where c is whole, |c_i| <= 127 and |e_i| <= 1/2.
// For a second one, d = t (k + f), the terms c'f, e'k and e'f are bounded, so that
//
//     x'd  <=  step t (c'k + |c|_1 / 2 + |k|_1 / 2 + size / 4)  <=  step t (c'k + both slacks)
struct Codes {
  // Kernels multiply this many values at a time.
  static constexpr size_t kGroup = 4;

  explicit Codes(std::span<const float> vector);

  std::vector<int8_t> values;  // c, padded with zeros to whole groups.
  int32_t sum = 0;             // Of c.
  float step = 0;
  float slack = 0;  // |c|_1 / 2 + size / 8, and a little more for rounding.
};

// The codes of kRows rows: every row's first group, then every row's second, and so on. Each lane
// of a kernel thus follows one row, and nothing is summed across lanes.
struct CodeBlock {
  static constexpr size_t kRows = 32;
  static constexpr size_t kGroupBytes = kRows * Codes::kGroup;

  void Set(size_t row, const Codes& codes);
  // Copies a row of `from`, which may be this block.
  void Copy(size_t row, const CodeBlock& from, size_t from_row);
  int8_t At(size_t row, size_t i) const { return values[Offset(row, i)]; }

  static size_t Offset(size_t row, size_t i) {
    return i / Codes::kGroup * kGroupBytes + row * Codes::kGroup + i % Codes::kGroup;
  }

  std::vector<int8_t> values;
  std::array<float, kRows> steps{};
  std::array<float, kRows> slacks{};
};

using CodeProducts = std::array<int32_t, CodeBlock::kRows>;
struct CodeKernel {
  const char* name;
  // Computes c'k for every row of `block`, exactly, and prefetches the values of `next`.
  void (*multiply)(const CodeBlock& block, const Codes& direction, const CodeBlock& next,
                   CodeProducts& products);
};

// The kernels that this CPU can run, from the plain one to the fastest.
const std::vector<CodeKernel>& CodeKernels();

}  // namespace lintel
