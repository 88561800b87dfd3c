#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/reader/reader.h"

namespace lintel {

inline constexpr const char* kDefaultEmbedder = "intel-0095";

struct ReaderOptions {
  Features features = Features::kEmbedding;
  Input input = Input::kPhoto;
  std::string embedder = kDefaultEmbedder;  // For Features::kEmbedding only.
};

// The neural models in one folder of manifests and weights, loaded and warmed. Thread-safe.
class ModelLibrary {
 public:
  // Never fails: whatever is absent or damaged is in Problems(), and the rest works.
  // `callers` is the number of threads to prepare for. More may call, but the first time that
  // they overlap they wait a quarter of a second for a copy of the networks.
  explicit ModelLibrary(const std::filesystem::path& folder, int callers = 1);
  ~ModelLibrary();

  // One line for each model that cannot be used, with the remedy.
  const std::vector<std::string>& Problems() const;

  // The embedders that can be used.
  std::vector<std::string> Embedders() const;

  // FAILED_PRECONDITION, reason MODEL_MISSING, if a model that it needs cannot be used. Without
  // the liveness models a reader is made all the same, and gives that error for kLiveProbe.
  absl::StatusOr<std::shared_ptr<const Reader>> MakeReader(const ReaderOptions& options) const;

  // The "calibration" object of an embedder's manifest: the constants of its decision rule.
  absl::StatusOr<std::map<std::string, double>> Calibration(const std::string& embedder) const;

 private:
  struct Models;
  std::unique_ptr<Models> models_;
};

}  // namespace lintel
