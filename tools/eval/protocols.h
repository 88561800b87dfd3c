#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/eval/corpus.h"
#include "tools/eval/report.h"

namespace lintel::eval {

// The papers' experiments on Yale B, PIE and ORL. docs/research/experiments.md describes each.
std::vector<std::string> ProtocolNames();

// `data` holds the sets of aligned crops that the protocol needs, each as <set>/<person>/<photo>.
// The protocol chooses the features.
absl::Status RunProtocol(const std::string& name, const std::filesystem::path& data,
                         EvalSettings settings, Report& report);

}  // namespace lintel::eval
