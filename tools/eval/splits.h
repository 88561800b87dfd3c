#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include "tools/eval/corpus.h"

namespace lintel::eval {

// Random draws that are the same with every standard library, which std::shuffle's are not.
class Shuffler {
 public:
  Shuffler(uint64_t seed, uint64_t draw);

  // At most `count` of the items, in random order.
  template <typename T>
  std::vector<T> Sample(std::vector<T> items, size_t count = SIZE_MAX) {
    size_t i = 0;
    for (; i < count && i < items.size(); ++i) {
      std::swap(items[i], items[i + generator_() % (items.size() - i)]);
    }
    items.resize(i);
    return items;
  }

 private:
  std::mt19937_64 generator_;
};

// Photos of a corpus. Every probe's person is in the gallery.
struct Split {
  std::vector<std::vector<int>> gallery;  // Each person's photos.
  std::vector<int> probes;
};

// Enrols `photos` random photos of each person; their others are the probes.
std::vector<Split> DrawSplits(const Corpus& corpus, size_t photos, const EvalSettings& settings);

// The gallery that a list fixed, with the probes of one list.
Split ListedSplit(const Corpus& corpus, const std::string& probe_list);

}  // namespace lintel::eval
