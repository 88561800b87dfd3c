#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "core/model/narrow/outer_products.h"
#include "core/model/narrow/row_table.h"
#include "core/model/narrow/scan.h"
#include "tests/support/support.h"

namespace lintel {
namespace {

// Small whole numbers, so that sums are exact in any order and ties are common.
template <typename T>
std::vector<T> WholeNumbers(size_t count, std::mt19937& random) {
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(random() % 5) - 2;
  return values;
}

TEST(OuterProducts, EqualThePlainSumAtAwkwardSizes) {
  std::mt19937 random(1);
  for (const size_t rows : {1, 7, 8, 9, 35}) {
    for (const size_t columns : {size_t{1}, size_t{4}, size_t{5}, rows}) {
      for (const size_t depth : {0, 1, 13}) {
        const auto a = WholeNumbers<double>(rows * depth, random);
        const auto b = WholeNumbers<double>(columns * depth, random);
        const auto before = WholeNumbers<double>(rows * columns, random);
        auto whole = before;
        auto lower = before;
        AddOuterProducts(a, b, depth, MatrixPart::kWhole, whole);
        AddOuterProducts(a, b, depth, MatrixPart::kLowerTriangle, lower);
        for (size_t at = 0; at < before.size(); ++at) {
          const size_t i = at % rows;
          const size_t j = at / rows;
          double expected = before[at];
          for (size_t k = 0; k < depth; ++k) expected += a[k * rows + i] * b[k * columns + j];
          ASSERT_EQ(whole[at], expected) << rows << " x " << columns << " x " << depth;
          ASSERT_TRUE(i < j || lower[at] == expected) << rows << " x " << columns << " x " << depth;
        }
      }
    }
  }
}

TEST(Scan, EqualsAPlainSortWithTiesByPersonAtAwkwardSizes) {
  std::mt19937 random(2);
  for (const size_t width : {1, 15, 16, 17, 256}) {
    for (const size_t size : {0, 1, 31, 32, 33, 200}) {
      std::vector<Number> people(size);
      std::iota(people.begin(), people.end(), 1);
      std::ranges::shuffle(people, random);
      const Template direction = WholeNumbers<float>(width, random);
      RowTable rows(width);
      std::map<std::pair<float, Number>, size_t> sorted;
      for (size_t i = 0; i < size; ++i) {
        const Template row = WholeNumbers<float>(width, random);
        rows.Set(i, people[i], row);
        sorted[{-std::inner_product(row.begin(), row.end(), direction.begin(), 0.F), people[i]}] =
            i;
      }
      for (const size_t count : {0, 1, 32, 500}) {
        std::vector<size_t> expected;
        expected.reserve(size);
        for (const auto& [key, index] : sorted) expected.push_back(index);
        expected.resize(std::min(count, size));
        ASSERT_EQ(LargestProducts(rows, direction, count), expected) << size << " x " << width;
      }
    }
  }
}

TEST(RowTable, SharedCopiesNeverChange) {
  std::mt19937 random(3);
  RowTable rows(2);
  std::vector<Number> people;
  std::vector<std::pair<RowTable, std::vector<Number>>> history;
  // Grows past two shelves, shrinks to nothing and grows again.
  constexpr Number kPhase = 5 * RowTable::kChunkRows * RowTable::kShelfChunks;
  for (Number step = 1; step < 3 * kPhase; ++step) {
    const bool shrinking = step / kPhase == 1;
    const size_t index = random() % (people.size() + 1);
    if (index < people.size() && (random() % 5 == 0) != shrinking) {
      rows.Remove(index);
      people[index] = people.back();
      people.pop_back();
    } else {
      const size_t target = random() % 5 == 0 ? index : people.size();
      rows.Set(target, step, Template(2, step));
      people.resize(std::max(people.size(), target + 1));
      people[target] = step;
    }
    if (random() % 1000 == 0) history.emplace_back(rows.Share(), people);
  }
  ASSERT_GT(history.size(), 10);
  for (const auto& [shared, expected] : history) {
    ASSERT_EQ(shared.size(), expected.size());
    for (size_t i = 0; i < expected.size(); ++i) {
      ASSERT_EQ(shared.Person(i), expected[i]);
      ASSERT_EQ(shared.Row(i)[1], expected[i]);
    }
  }
}

TEST(RowTable, AWriteCopiesOnlyItsOwnChunk) {
  RowTable rows(2);
  for (size_t i = 0; i < 5000; ++i) rows.Set(i, i + 1, Template(2));
  const RowTable shared = rows.Share();
  rows.Set(2500, 1, Template(2));
  size_t copied = 0;
  for (size_t i = 0; i < rows.size(); ++i) copied += rows.Row(i).data() != shared.Row(i).data();
  EXPECT_EQ(copied, RowTable::kChunkRows);
}

}  // namespace
}  // namespace lintel
