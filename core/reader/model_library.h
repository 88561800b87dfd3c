#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/inference/manifest.h"
#include "core/reader/reader.h"

namespace lintel {

inline constexpr const char* kDefaultEmbedder = "espressif-mbf";

struct ReaderOptions {
  Features features = Features::kEmbedding;
  Input input = Input::kPhoto;
  std::string embedder = kDefaultEmbedder;  // For Features::kEmbedding only.
  // For `lintel-eval calibrate`. The reader measures Reading::masked_cosine but refuses no face for
  // it, and fills in Reading::as_enrolled.
  bool calibrating = false;
};

// The neural models in one folder of manifests and weights, loaded and warmed. Thread-safe.
class ModelLibrary {
 public:
  // Never fails: whatever is absent or damaged is in Problems(), and the rest works.
  explicit ModelLibrary(const std::filesystem::path& folder);
  ~ModelLibrary();

  // Gives each of this many threads a copy of every network. Without it, the first calls that
  // overlap wait a quarter of a second for theirs.
  absl::Status Prepare(int callers) const;

  // One line for each model that cannot be used, with the remedy.
  const std::vector<std::string>& Problems() const;

  // The embedders that can be used.
  std::vector<std::string> Embedders() const;

  // FAILED_PRECONDITION, reason MODEL_MISSING, if a model that it needs cannot be used. Without
  // the liveness models a reader is made all the same, and gives that error for kLiveProbe.
  absl::StatusOr<std::shared_ptr<const Reader>> MakeReader(const ReaderOptions& options) const;

  absl::StatusOr<Manifest> EmbedderManifest(const std::string& embedder) const;

 private:
  struct Models;
  std::unique_ptr<Models> models_;
};

}  // namespace lintel
