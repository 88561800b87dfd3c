#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/model/model.h"
#include "core/model/narrow/calibration.h"
#include "core/reader/model_library.h"
#include "tools/eval/photo_list.h"

namespace lintel::eval {

// What every experiment is run with.
struct EvalSettings {
  std::vector<std::string> features = {"embedding"};  // Keys of FeatureNames().
  bool aligned = false;
  std::string embedder = kDefaultEmbedder;
  std::filesystem::path models;
  int threads = 1;
  int splits = 10;
  uint64_t seed = 0;
  QuadTreeOptions quad_tree;
};

// The server's features, and "lbp-plain": the paper's LBP, without the square root.
const std::map<std::string, Features>& FeatureNames();

// One kind of features, of every photo.
struct FeatureTable {
  // The model that the server would keep for these features.
  std::unique_ptr<Model> MakeModel(Method method, const QuadTreeOptions& options) const;

  // The templates of those photos that have one.
  std::vector<Template> Gather(const std::vector<int>& photos) const;

  std::string name;
  std::shared_ptr<const Reader> reader;
  std::optional<Calibration> calibration;  // For an embedding.
  std::vector<Template> templates;         // Empty for a photo that was refused.
  std::vector<Template> counts;            // For lbp-plain: the templates before normalising.
};

// The files that are images, with their features. A photo is named by its index here.
struct Corpus {
  // Each person's photos in this role, in order of the people's names.
  std::vector<std::vector<int>> People(Role role) const;

  std::vector<Photo> photos;
  std::vector<Reading> readings;  // From the first table's reader, with the features moved out.
  std::vector<FeatureTable> tables;
  std::map<std::string, std::string> skipped;  // Files that are no usable image, and why.
  std::map<std::string, std::string> refused;  // Images that gave no features, and why.
};

// Reads every photo once for each of the settings' features, for `purpose`. Generic photos are
// always read as kGeneric, and gallery photos as kEnroll unless `purpose` is kGeneric.
absl::StatusOr<Corpus> ReadCorpus(PhotoList list, const EvalSettings& settings, Purpose purpose);

std::string InPlainWords(Refusal refusal);

absl::StatusOr<Reading> ReadPhoto(const Reader& reader, const Photo& photo, Purpose purpose);

// Refuses more templates than the model has room for.
absl::Status CheckRoom(const Model& model, size_t templates);

// Teaches the model the corpus's generic people, and numbers them from `first_number` on.
absl::Status AddGenericPeople(const Corpus& corpus, const FeatureTable& table,
                              RecordNumber first_number, Model& model);

}  // namespace lintel::eval
