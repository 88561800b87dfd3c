#include "core/reader/model_library.h"

#include <fmt/format.h>
#include <malloc.h>
#include <opencv2/core/utility.hpp>

#include <algorithm>
#include <array>
#include <future>
#include <map>
#include <set>

#include "core/features/classic_extractor.h"
#include "core/features/embedding.h"
#include "core/reader/pipeline.h"

namespace lintel {

struct LoadedEmbedder {
  std::shared_ptr<const Embedding> embedding;
  Manifest manifest;
};

namespace {

// The detector and the liveness models have fixed names. Embedders are found by listing the folder.
constexpr const char* kDetectorName = "yunet";
constexpr std::array kLivenessNames = {"minifasnet-v2", "minifasnet-v1se"};

absl::StatusOr<Manifest> ManifestFor(const std::filesystem::path& folder, const std::string& name,
                                     ModelRole role) {
  ASSIGN_OR_RETURN(Manifest manifest, ReadManifest(folder / (name + ".json")));
  if (manifest.role != role) return ModelMissing(name, "its manifest has the wrong role");
  return manifest;
}

absl::StatusOr<std::shared_ptr<const FaceFinder>> LoadFinder(const std::filesystem::path& folder,
                                                             Networks& networks) {
  ASSIGN_OR_RETURN(const Manifest yunet, ManifestFor(folder, kDetectorName, ModelRole::kDetector));
  return FaceFinder::Load(yunet, networks);
}

absl::StatusOr<std::shared_ptr<const LivenessJudge>> LoadLiveness(
    const std::filesystem::path& folder, Networks& networks) {
  std::vector<Manifest> manifests;
  for (const char* name : kLivenessNames) {
    ASSIGN_OR_RETURN(manifests.emplace_back(), ManifestFor(folder, name, ModelRole::kLiveness));
  }
  return LivenessJudge::Load(manifests, networks);
}

absl::StatusOr<LoadedEmbedder> LoadEmbedder(const std::filesystem::path& folder,
                                            const std::string& name, Networks& networks) {
  ASSIGN_OR_RETURN(const Manifest manifest, ManifestFor(folder, name, ModelRole::kEmbedder));
  const bool lazy = name != kDefaultEmbedder;  // Most sites have no use for the others.
  ASSIGN_OR_RETURN(auto embedding, Embedding::Load(manifest, networks, lazy));
  return LoadedEmbedder{std::move(embedding), manifest};
}

// The embedders in the folder. Also lists the default one and any unreadable manifest, so that
// loading them reports the fault.
std::set<std::string> EmbedderNames(const std::filesystem::path& folder) {
  std::set<std::string> names = {kDefaultEmbedder};
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    if (entry.path().extension() != ".json") continue;
    const absl::StatusOr<Manifest> manifest = ReadManifest(entry.path());
    if (!manifest.ok() || manifest->role == ModelRole::kEmbedder) names.insert(entry.path().stem());
  }
  names.erase(kDetectorName);
  for (const char* name : kLivenessNames) names.erase(name);
  return names;
}

}  // namespace

struct ModelLibrary::Models {
  Networks networks;
  absl::StatusOr<std::shared_ptr<const FaceFinder>> finder;
  absl::StatusOr<std::shared_ptr<const LivenessJudge>> liveness;
  std::map<std::string, absl::StatusOr<LoadedEmbedder>> embedders;
  std::vector<std::string> problems;

  absl::StatusOr<LoadedEmbedder> FindEmbedder(const std::string& name) const {
    if (const auto found = embedders.find(name); found != embedders.end()) return found->second;
    return ModelMissing(name, "the models folder has no manifest of that name");
  }
};

ModelLibrary::ModelLibrary(const std::filesystem::path& folder)
    : models_(std::make_unique<Models>()) {
  // Each worker reads its own image. OpenCV's threads would only compete with the workers.
  cv::setNumThreads(0);

  const auto note_problem = [&](auto loaded) {
    if (!loaded.ok()) models_->problems.emplace_back(loaded.status().message());
    return loaded;
  };
  // Load in parallel, because compiling takes most of a small site's start-up time.
  auto finder = std::async(LoadFinder, folder, std::ref(models_->networks));
  auto liveness = std::async(LoadLiveness, folder, std::ref(models_->networks));
  for (const std::string& name : EmbedderNames(folder)) {
    models_->embedders.emplace(name, note_problem(LoadEmbedder(folder, name, models_->networks)));
  }
  models_->finder = note_problem(finder.get());
  models_->liveness = note_problem(liveness.get());
}

ModelLibrary::~ModelLibrary() = default;

absl::Status ModelLibrary::Prepare(int callers) const {
  absl::Status status = models_->networks.Prepare(callers);
  malloc_trim(0);  // Compiling leaves tens of megabytes free in its threads' heaps.
  return status;
}

const std::vector<std::string>& ModelLibrary::Problems() const { return models_->problems; }

std::vector<std::string> ModelLibrary::Embedders() const {
  std::vector<std::string> names;
  for (const auto& [name, embedder] : models_->embedders) {
    if (embedder.ok()) names.push_back(name);
  }
  return names;
}

absl::StatusOr<std::shared_ptr<const Reader>> ModelLibrary::MakeReader(
    const ReaderOptions& options) const {
  const bool learned = options.features == Features::kEmbedding;
  // Hand-made features borrow the default embedder, if it is there, to recognise a mask.
  const auto embedder = models_->FindEmbedder(learned ? options.embedder : kDefaultEmbedder);
  if (learned) RETURN_IF_ERROR(embedder.status());
  const std::shared_ptr<const Embedding> embedding = embedder.ok() ? embedder->embedding : nullptr;
  const std::shared_ptr<const Extractor> extractor =
      learned ? embedding : MakeClassicExtractor(options.features);

  if (options.input == Input::kAligned) return MakeAlignedReader(extractor);
  ASSIGN_OR_RETURN(auto finder, models_->finder);
  return MakePhotoReader(extractor,
                         {std::move(finder), models_->liveness, embedding, options.calibrating});
}

absl::StatusOr<Manifest> ModelLibrary::EmbedderManifest(const std::string& embedder) const {
  ASSIGN_OR_RETURN(const LoadedEmbedder found, models_->FindEmbedder(embedder));
  return found.manifest;
}

}  // namespace lintel
