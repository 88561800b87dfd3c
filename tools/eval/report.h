#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "tools/eval/corpus.h"

namespace lintel::eval {

using Json = nlohmann::ordered_json;

struct Column {
  std::string key;
  std::string heading;
  int decimals = 0;
};

// A table, whose rows may hold more than its columns show. `kind` tells the page what to draw.
struct Section {
  std::string kind;
  std::string title;
  std::string note;
  std::vector<Column> columns = {};
  Json rows = Json::array();
};

// What a run found. Each table is printed as it is added; docs/evaluation.md describes the JSON.
class Report {
 public:
  explicit Report(const EvalSettings& settings);

  // Puts these lines before all else. The first is the verdict.
  void Open(const std::vector<std::string>& lines);

  // Starts a study: the photos that the next sections are about.
  void Begin(const std::string& name);
  void Begin(const std::string& name, const Corpus& corpus);
  void Add(Section section);

  absl::Status WriteJson(const std::filesystem::path& path) const;
  absl::Status WriteHtml(const std::filesystem::path& path) const;

 private:
  Json json_;
};

// Replaces the file with the text and a newline.
absl::Status WriteText(const std::filesystem::path& path, const std::string& text);

}  // namespace lintel::eval
