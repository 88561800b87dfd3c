#pragma once

#include <vector>

#include "tools/eval/report.h"

namespace lintel::eval {

// Scores of the right person and of wrong ones. Minus infinity stands for "refused at any
// threshold".
struct ScoreSamples {
  std::vector<double> right;
  std::vector<double> wrong;
};

// Adds "det", pairs of (per cent of wrong scores above a threshold, per cent of right ones not
// above it), and "histogram", triples of (score, per cent of right, per cent of wrong).
void AddCurves(ScoreSamples samples, Json& row);

// Adds the values' mean as `key` and their sample deviation as "deviation", null for one value.
void AddMean(const char* key, const std::vector<double>& values, Json& row);

}  // namespace lintel::eval
