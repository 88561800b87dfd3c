#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "tools/eval/trial.h"

namespace lintel::eval {

// CMC curves stop here. An embedding's LRA scores nobody further down.
inline constexpr size_t kDeepestRank = 20;

struct RankingMethod {
  bool Takes(const std::string& name) const;
  bool NeedsGram(const FeatureTable& table) const;

  Scores (*score)(const Trial& trial);
  std::vector<std::string> features;
  bool uses_gram = false;
  bool learns_generic = false;
};

// LRA, the Random Quad-Tree ensemble and both papers' baselines, by name.
const std::map<std::string, RankingMethod>& RankingMethods();

}  // namespace lintel::eval
