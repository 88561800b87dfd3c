#include "tools/eval/splits.h"

#include <algorithm>

namespace lintel::eval {

Shuffler::Shuffler(uint64_t seed, uint64_t draw) {
  std::seed_seq words{seed, seed >> 32, draw};
  generator_.seed(words);
}

std::vector<Split> DrawSplits(const Corpus& corpus, size_t photos, const EvalSettings& settings) {
  const std::vector<std::vector<int>> people = corpus.People(Role::kDrawn);
  std::vector<Split> splits(settings.splits);
  for (size_t s = 0; s < splits.size(); ++s) {
    Shuffler shuffler(settings.seed, s);
    for (const std::vector<int>& own : people) {
      const std::vector<int> order = shuffler.Sample(own);
      const auto middle = order.begin() + std::min(photos, order.size());
      splits[s].gallery.emplace_back(order.begin(), middle);
      splits[s].probes.insert(splits[s].probes.end(), middle, order.end());
    }
  }
  return splits;
}

Split ListedSplit(const Corpus& corpus, const std::string& probe_list) {
  Split split{corpus.People(Role::kGallery)};
  for (size_t i = 0; i < corpus.photos.size(); ++i) {
    const Photo& photo = corpus.photos[i];
    if (photo.role == Role::kProbe && photo.list == probe_list) split.probes.push_back(i);
  }
  return split;
}

}  // namespace lintel::eval
