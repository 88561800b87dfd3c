#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace lintel {

enum class ModelRole { kDetector, kEmbedder, kLiveness };

struct ModelFile {
  std::filesystem::path path;
  std::string sha256;
};

// A network's input is planar, and each value is (pixel - mean) / deviation.
struct InputConvention {
  int side = 0;
  bool rgb = false;
  double mean = 0;
  double deviation = 1;
};

// All that the code knows of one model. docs/models.md gives the format.
struct Manifest {
  std::string name;  // The file's name without ".json".
  ModelRole role = ModelRole::kEmbedder;
  std::vector<ModelFile> files;  // An ONNX file, or OpenVINO's .xml and then its .bin.
  // The hashes of the published model files, which are the same on every machine. If set-up
  // converted the model, the hashes in `files` are the converted graph's, and may differ by
  // machine.
  std::vector<std::string> source_hashes;
  InputConvention input;

  // Embedders.
  std::array<std::array<double, 2>, 5> alignment{};  // Landmarks, in fractions of the side.
  bool enrol_with_mirror = false;                    // See Embedding::ForEnrolment.
  double covered_cosine = 0;                         // See Embedding::MaskedCosine.
  std::map<std::string, double> calibration;         // Empty until it has been calibrated.
  // A sentence for the descriptions of its galleries.
  std::string advice;
};

// FAILED_PRECONDITION with reason MODEL_MISSING, which is every error of this header.
absl::Status ModelMissing(std::string_view name, std::string_view cause);

absl::StatusOr<Manifest> ReadManifest(const std::filesystem::path& path);

// The file's bytes, if their hash is the expected one.
absl::StatusOr<std::string> ReadModelFile(std::string_view model, const ModelFile& file);

// Changes with whatever changes an embedder's output: its makers' files, input convention and
// alignment.
std::string Fingerprint(const Manifest& manifest);

}  // namespace lintel
