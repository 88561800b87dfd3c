#include "core/model/narrow/code_block.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/base/vector_clones.h"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace lintel {
namespace {

constexpr float kLargestCode = 127;
// The 1/2 of the bound, and a hundred times what rounding in floats can add to it.
constexpr float kCodeError = 0.505F;
// Keeps the step and its inverse normal numbers.
constexpr float kLeastCodedRange = 1e-15F;

LINTEL_VECTOR_CLONES void Encode(std::span<const float> vector, Codes& codes) {
  // Non-negative floats order as their bit patterns do, and an integer maximum vectorises.
  auto range = std::bit_cast<int32_t>(kLeastCodedRange);
  for (const float value : vector) range = std::max(range, std::bit_cast<int32_t>(std::abs(value)));
  const float scale = kLargestCode / std::bit_cast<float>(range);
  int8_t* out = codes.values.data();
  int32_t sum = 0;
  int32_t length = 0;
  for (const float value : vector) {
    const auto code = static_cast<int32_t>(value * scale + std::copysign(0.5F, value));
    *out++ = static_cast<int8_t>(code);
    sum += code;
    length += std::abs(code);
  }
  codes.sum = sum;
  codes.step = 1 / scale;
  codes.slack = kCodeError * (length + vector.size() / 4.0F);
}

// Blocks lie apart in memory, so the CPU's own prefetcher would start anew at each.
inline void PrefetchGroup(const CodeBlock& block, size_t offset) {
  for (size_t line = 0; line < CodeBlock::kGroupBytes; line += kCacheLine) {
    __builtin_prefetch(block.values.data() + offset + line, 0, 2);
  }
}

void MultiplyPlainly(const CodeBlock& block, const Codes& direction, const CodeBlock& next,
                     CodeProducts& products) {
  CodeProducts sums{};
  for (size_t i = 0; i < direction.values.size(); i += Codes::kGroup) {
    PrefetchGroup(next, i * CodeBlock::kRows);
    const int8_t* group = &block.values[i * CodeBlock::kRows];
    for (size_t row = 0; row < CodeBlock::kRows; ++row) {
      for (size_t j = 0; j < Codes::kGroup; ++j) {
        sums[row] += group[row * Codes::kGroup + j] * direction.values[i + j];
      }
    }
  }
  products = sums;
}

[[maybe_unused]] inline int32_t GroupAt(const Codes& codes, size_t index) {
  int32_t group = 0;
  std::memcpy(&group, &codes.values[index], sizeof group);
  return group;
}

#ifdef __x86_64__

// vpmaddubsw wants one side unsigned, and saturates above 2^15. Moving k's signs onto c keeps a
// pair of products within 2 * 127^2.
[[gnu::target("avx2")]] void MultiplyWithAvx2(const CodeBlock& block, const Codes& direction,
                                              const CodeBlock& next, CodeProducts& products) {
  constexpr size_t kVectors = CodeBlock::kGroupBytes / sizeof(__m256i);
  __m256i sums[kVectors] = {};  // NOLINT(modernize-avoid-c-arrays): std::array drops attributes.
  const auto* rows = reinterpret_cast<const __m256i_u*>(block.values.data());
  for (size_t i = 0; i < direction.values.size(); i += Codes::kGroup) {
    PrefetchGroup(next, i * CodeBlock::kRows);
    const __m256i k = _mm256_set1_epi32(GroupAt(direction, i));
    for (__m256i& sum : sums) {
      const __m256i signed_rows = _mm256_sign_epi8(_mm256_loadu_si256(rows++), k);
      const __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(k), signed_rows);
      sum = _mm256_add_epi32(sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
    }
  }
  std::memcpy(products.data(), sums, sizeof sums);
}

// vpdpbusd wants one side unsigned too: c'k = (c + 128)'k - 128 sum(k).
[[gnu::target("avx512f,avx512vnni")]] void MultiplyWithVnni(const CodeBlock& block,
                                                            const Codes& direction,
                                                            const CodeBlock& next,
                                                            CodeProducts& products) {
  const __m512i offset = _mm512_set1_epi8(-128);
  __m512i low = _mm512_set1_epi32(-128 * direction.sum);
  __m512i high = low;
  const auto* rows = reinterpret_cast<const __m512i_u*>(block.values.data());
  for (size_t i = 0; i < direction.values.size(); i += Codes::kGroup) {
    PrefetchGroup(next, i * CodeBlock::kRows);
    const __m512i k = _mm512_set1_epi32(GroupAt(direction, i));
    low = _mm512_dpbusd_epi32(low, _mm512_xor_si512(_mm512_loadu_si512(rows++), offset), k);
    high = _mm512_dpbusd_epi32(high, _mm512_xor_si512(_mm512_loadu_si512(rows++), offset), k);
  }
  _mm512_storeu_si512(products.data(), low);
  _mm512_storeu_si512(products.data() + products.size() / 2, high);
}

#elif defined(__aarch64__)

// A vector holds the groups of four rows. Products, and then sums of two, fit 16 bits, as they stay
// within 2 * 127^2. Every ARM64 has these instructions, a Raspberry Pi 4 too.
void MultiplyWithNeon(const CodeBlock& block, const Codes& direction, const CodeBlock& next,
                      CodeProducts& products) {
  constexpr size_t kVectors = CodeBlock::kGroupBytes / sizeof(int8x16_t);
  std::array<int32x4_t, kVectors> sums{};
  const int8_t* rows = block.values.data();
  for (size_t i = 0; i < direction.values.size(); i += Codes::kGroup) {
    PrefetchGroup(next, i * CodeBlock::kRows);
    const int8x16_t k = vreinterpretq_s8_s32(vdupq_n_s32(GroupAt(direction, i)));
    for (int32x4_t& sum : sums) {
      const int8x16_t c = vld1q_s8(rows);
      rows += sizeof c;
      const int16x8_t pairs =
          vpaddq_s16(vmull_s8(vget_low_s8(c), vget_low_s8(k)), vmull_high_s8(c, k));
      sum = vpadalq_s16(sum, pairs);
    }
  }
  std::memcpy(products.data(), sums.data(), sizeof sums);
}

#endif

}  // namespace

Codes::Codes(std::span<const float> vector)
    : values((vector.size() + kGroup - 1) / kGroup * kGroup) {
  Encode(vector, *this);
}

void CodeBlock::Set(size_t row, const Codes& codes) {
  values.resize(kRows * codes.values.size());
  int8_t* out = &values[row * Codes::kGroup];
  const std::span<const int8_t> in = codes.values;
  for (size_t i = 0; i < in.size(); i += Codes::kGroup) {
    std::memcpy(out + i * kRows, &in[i], Codes::kGroup);
  }
  steps[row] = codes.step;
  slacks[row] = codes.slack;
}

void CodeBlock::Copy(size_t row, const CodeBlock& from, size_t from_row) {
  for (size_t i = 0; i < values.size() / kRows; ++i) values[Offset(row, i)] = from.At(from_row, i);
  steps[row] = from.steps[from_row];
  slacks[row] = from.slacks[from_row];
}

const std::vector<CodeKernel>& CodeKernels() {
  static const std::vector<CodeKernel> kernels = [] {
    std::vector<CodeKernel> usable = {{"plain", MultiplyPlainly}};
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) usable.push_back({"avx2", MultiplyWithAvx2});
    if (__builtin_cpu_supports("avx512vnni")) usable.push_back({"avx512-vnni", MultiplyWithVnni});
#elif defined(__aarch64__)
    usable.push_back({"neon", MultiplyWithNeon});
#endif
    return usable;
  }();
  return kernels;
}

}  // namespace lintel
