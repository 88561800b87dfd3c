#include "core/site/chunked_map.h"

#include <map>
#include <random>

#include "tests/support/support.h"

namespace lintel {
namespace {

void ExpectSame(const FrozenMap<int, int>& frozen, const std::map<int, int>& plain) {
  ASSERT_EQ(frozen.size(), plain.size());
  for (const int from : {-1, 700, 2999, 1'000'000}) {
    std::map<int, int> visited;
    frozen.VisitAfter(from, [&](int key, int value) { return visited.emplace(key, value).second; });
    ASSERT_EQ(visited, (std::map<int, int>(plain.upper_bound(from), plain.end())));
  }
  for (int key = 0; key < 4000; ++key) {
    const int* found = frozen.Find(key);
    ASSERT_EQ(found != nullptr ? *found : -1, plain.contains(key) ? plain.at(key) : -1);
  }
}

TEST(ChunkedMap, EverySnapshotStaysEqualToAPlainMapOfItsTime) {
  std::mt19937 random(7);
  ChunkedMap<int, int> chunked;
  std::map<int, int> plain;
  std::vector<std::pair<FrozenMap<int, int>, std::map<int, int>>> snapshots;
  // Rising keys, random changes, and then a removal of everything.
  for (int step = 0; step < 14'000; ++step) {
    const int key = step < 2000     ? step
                    : step < 10'000 ? static_cast<int>(random() % 4000)
                                    : step - 10'000;
    if (step >= 10'000 || (step >= 2000 && random() % 3 == 0)) {
      chunked.Erase(key);
      plain.erase(key);
    } else {
      chunked.Set(key, step);
      plain[key] = step;
    }
    if (step % 1000 == 999) snapshots.emplace_back(chunked.Freeze(), plain);
  }
  chunked.Set(5, 5);
  ExpectSame(chunked.Freeze(), {{5, 5}});
  for (const auto& [frozen, expected] : snapshots) ExpectSame(frozen, expected);
}

}  // namespace
}  // namespace lintel
