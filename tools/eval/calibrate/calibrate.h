#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/eval/corpus.h"
#include "tools/eval/report.h"

namespace lintel::eval {

struct CalibrationPlan {
  std::filesystem::path manifest;  // Of an embedder that is installed under the same name.
  std::vector<std::string> fitted_sets, held_out_sets;
  std::vector<std::string> people_left_out;
};

// Fits the constants of the embedder's decision rule, reports how they hold on what was left out,
// and writes them into the manifest.
absl::Status RunCalibration(const CalibrationPlan& plan, const EvalSettings& settings,
                            Report& report);

}  // namespace lintel::eval
