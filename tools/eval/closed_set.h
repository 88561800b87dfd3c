#pragma once

#include <string>
#include <vector>

#include "tools/eval/corpus.h"
#include "tools/eval/report.h"

namespace lintel::eval {

struct ClosedSetPlan {
  // Keys of RankingMethods(). If empty: lrc-1, lra and, with generic people, lra-gl.
  std::vector<std::string> methods;
  // How many photos of each person to enrol: one set of rows for each number.
  std::vector<int> photos = {1};
  // If there are any, the gallery is as listed, and there is one set of rows for each of these.
  std::vector<std::string> probe_lists = {};
  // Also compare the server's increments with its batch fit.
  bool increments = false;
};

// Reads the photos, ranks every probe by every method on every kind of features that it takes, and
// reports rank-1 and its curves, the gain from generic people, and the pictures that apply.
absl::Status RunClosedSet(const std::string& name, PhotoList list, ClosedSetPlan plan,
                          const EvalSettings& settings, Report& report);

}  // namespace lintel::eval
