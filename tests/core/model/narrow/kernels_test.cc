#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "core/model/narrow/outer_products.h"
#include "core/model/narrow/row_table.h"
#include "core/model/narrow/scan.h"
#include "core/model/narrow/unit_vector.h"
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
      std::vector<RecordNumber> people(size);
      std::iota(people.begin(), people.end(), 1);
      std::ranges::shuffle(people, random);
      const Template direction = WholeNumbers<float>(width, random);
      RowTable rows(width);
      std::map<std::pair<double, RecordNumber>, size_t> sorted;
      for (size_t i = 0; i < size; ++i) {
        rows.Set(i, people[i], WholeNumbers<float>(width, random));
        sorted[{-ExactProduct(rows.Row(i), direction), people[i]}] = i;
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

// Kinds of vector that strain 8-bit codes, each in its own way.
enum class Shape { kBell, kExtremes, kOnePeak, kHalfSteps, kTiny, kZero };
constexpr std::array kShapes = {Shape::kBell,      Shape::kExtremes, Shape::kOnePeak,
                                Shape::kHalfSteps, Shape::kTiny,     Shape::kZero};

Template Shaped(Shape shape, size_t width, std::mt19937& random) {
  Template values(width);
  std::normal_distribution<float> bell;
  for (float& value : values) {
    value = shape == Shape::kZero ? 0 : bell(random);
    if (shape == Shape::kExtremes) value = std::copysign(1.F, value);
    if (shape == Shape::kHalfSteps) value = random() % 127 + 0.4999F;  // All rounded down.
    if (shape == Shape::kTiny) value *= 1e-40F;
  }
  if (shape == Shape::kOnePeak || shape == Shape::kHalfSteps) values[random() % width] = 127;
  return values;
}

double InDoubles(std::span<const float> a, std::span<const float> b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += double{a[i]} * b[i];
  return sum;
}

TEST(CodeKernels, EachGivesTheExactProductsOfTheCodes) {
  std::mt19937 random(4);
  ASSERT_STREQ(CodeKernels().front().name, "plain");
  for (const size_t width : {1, 3, 4, 5, 63, 256, 513}) {
    for (const Shape shape : kShapes) {
      const Template vector = Shaped(shape, width, random);
      const Codes direction(vector);
      CodeBlock block;
      CodeProducts expected{};
      for (size_t row = 0; row < CodeBlock::kRows; ++row) {
        // The direction itself makes the largest sums, which a kernel might saturate.
        const Codes codes(row == 7 ? vector : Shaped(kShapes[row % kShapes.size()], width, random));
        block.Set(row, codes);
        expected[row] = std::inner_product(codes.values.begin(), codes.values.end(),
                                           direction.values.begin(), 0);
      }
      for (const CodeKernel& kernel : CodeKernels()) {
        CodeProducts products{};
        kernel.multiply(block, direction, block, products);
        ASSERT_EQ(products, expected) << kernel.name << " at " << width;
      }
    }
  }
}

TEST(Codes, BoundEveryProductFromAbove) {
  std::mt19937 random(5);
  double tightest = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    const size_t width = 1 + random() % 300;
    const Template x = Shaped(kShapes[random() % kShapes.size()], width, random);
    const Template d = Shaped(kShapes[random() % kShapes.size()], width, random);
    const Codes c(x);
    const Codes k(d);
    const int coded = std::inner_product(c.values.begin(), c.values.end(), k.values.begin(), 0);
    const double error = InDoubles(x, d) / c.step / k.step - coded;
    tightest = std::max(tightest, error / (c.slack + k.slack));
  }
  EXPECT_LT(tightest, 0.995);
  EXPECT_GT(tightest, 0.95);  // So these vectors would catch a smaller slack.
}

TEST(Scan, EqualsAScanInDoublesWhereCodesCannotTellRowsApart) {
  std::mt19937 random(6);
  std::normal_distribution<float> bell;
  for (const size_t width : {5, 130, 256}) {
    for (const Shape shape : kShapes) {
      // A third of the rows are of any shape, and the rest differ by far less than a step, or not
      // at all.
      const Template common = Shaped(shape, width, random);
      std::vector<Template> faces(300, common);
      for (size_t i = 0; i < faces.size(); i += 3) {
        faces[i] = Shaped(kShapes[random() % kShapes.size()], width, random);
        for (float& value : faces[i + 1]) value *= 1 + 1e-4F * bell(random);
      }
      RowTable stored(width);
      for (const Template& face : faces) stored.Set(stored.size(), 0, face);
      for (const Template& direction : {common, Shaped(Shape::kBell, width, random)}) {
        std::vector<RecordNumber> people(faces.size());
        std::iota(people.begin(), people.end(), 0);
        std::ranges::sort(people, {}, [&](RecordNumber person) {
          return std::pair(-ExactProduct(stored.Row(person), direction), person);
        });
        const std::vector<RecordNumber> expected(people.begin(), people.begin() + 32);
        for (const CodeKernel& kernel : CodeKernels()) {
          std::ranges::shuffle(people, random);
          RowTable rows(width);
          for (const RecordNumber person : people) rows.Set(rows.size(), person, faces[person]);
          std::vector<RecordNumber> found;
          for (const size_t index : LargestProducts(rows, direction, expected.size(), kernel)) {
            found.push_back(rows.Person(index));
          }
          ASSERT_EQ(found, expected) << kernel.name << " at " << width;
        }
      }
    }
  }
}

TEST(RowTable, SharedCopiesNeverChange) {
  std::mt19937 random(3);
  RowTable rows(2);
  std::vector<RecordNumber> people;
  std::vector<std::pair<RowTable, std::vector<RecordNumber>>> history;
  // Grows past two branches, shrinks to nothing and grows again.
  constexpr RecordNumber kPhase = 5 * RowTable::kChunkRows * RowTable::kBranchChunks;
  for (RecordNumber step = 1; step < 3 * kPhase; ++step) {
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
      ASSERT_FLOAT_EQ(shared.Row(i)[1], expected[i]);
    }
  }
}

TEST(RowTable, KeepsRowsToAboutAFloatsPrecisionAndMovesThemExactly) {
  std::mt19937 random(7);
  for (const size_t width : {1, 5, 512}) {
    RowTable rows(width);
    for (size_t i = 0; i < 70; ++i) {
      const Template row = Shaped(i % 2 == 0 ? Shape::kBell : Shape::kHalfSteps, width, random);
      rows.Set(i, i, row);
      const Template kept = rows.Row(i);
      const float largest = std::abs(std::ranges::max(row, {}, [](float x) { return x * x; }));
      for (size_t j = 0; j < width; ++j) ASSERT_NEAR(kept[j], row[j], 2e-7 * largest);
    }
    const Template last = rows.Row(69);
    rows.Remove(3);
    EXPECT_EQ(rows.Row(3), last);
  }
}

TEST(RowTable, AWriteCopiesOnlyItsOwnChunk) {
  RowTable rows(2);
  for (size_t i = 0; i < 5000; ++i) rows.Set(i, i + 1, Template(2));
  const RowTable shared = rows.Share();
  rows.Set(2500, 1, Template(2));
  size_t copied = 0;
  for (size_t i = 0; i < rows.size(); ++i) copied += &rows.Block(i) != &shared.Block(i);
  EXPECT_EQ(copied, RowTable::kChunkRows);
}

}  // namespace
}  // namespace lintel
