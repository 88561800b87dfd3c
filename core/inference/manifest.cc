#include "core/inference/manifest.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sodium.h>

#include <fstream>
#include <sstream>
#include <stdexcept>

#include "core/base/error.h"

namespace lintel {
namespace {

using Json = nlohmann::json;

std::string Sha256Hex(std::string_view bytes) {
  std::array<unsigned char, crypto_hash_sha256_BYTES> digest{};
  crypto_hash_sha256(digest.data(), reinterpret_cast<const unsigned char*>(bytes.data()),
                     bytes.size());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

// The parsers below throw, as the JSON library does; ReadManifest catches for both.
void Require(bool condition, const std::string& rule) {
  if (!condition) throw std::invalid_argument(rule);
}

Json ParseJsonFile(const std::filesystem::path& path) {
  std::ifstream file(path);
  Require(file.good(), fmt::format("cannot read {}", path.string()));
  return Json::parse(file);
}

std::vector<ModelFile> ParseFiles(const Json& listed, const std::filesystem::path& folder) {
  std::vector<ModelFile> files;
  for (const Json& file : listed) {
    files.push_back({folder / file.at("name").get<std::string>(), file.at("sha256")});
  }
  Require(files.size() == 1 || files.size() == 2, "files must be an .onnx, or an .xml and a .bin");
  return files;
}

InputConvention ParseInput(const Json& json) {
  const std::string channels = json.at("channels");
  const InputConvention input{json.at("side"), channels == "RGB", json.at("mean"),
                              json.at("deviation")};
  Require(input.rgb || channels == "BGR", "input.channels must be RGB or BGR");
  Require(input.side >= 16 && input.side <= 1024, "input.side must be 16 to 1024");
  Require(input.deviation > 0, "input.deviation must be positive");
  return input;
}

void ParseEmbedder(const Json& json, Manifest& manifest) {
  Require(json.at("alignment").size() == manifest.alignment.size(), "alignment needs 5 points");
  json.at("alignment").get_to(manifest.alignment);
  for (const auto& [x, y] : manifest.alignment) {
    Require(x > 0 && x < 1 && y > 0 && y < 1, "alignment is in fractions of the side, 0 to 1");
  }
  Require(manifest.alignment[0][0] < manifest.alignment[1][0],
          "alignment starts with the eye on the image's left");
  manifest.enrol_with_mirror = json.value("enrol_with_mirror", false);
  manifest.covered_cosine = json.value("covered_cosine", 1.0);
  manifest.calibration = json.value("calibration", manifest.calibration);
  manifest.advice = json.value("advice", "");
}

Manifest ParseManifest(const std::filesystem::path& path) {
  const Json json = ParseJsonFile(path);
  Manifest manifest{.name = path.stem(), .files = ParseFiles(json.at("files"), path.parent_path())};
  for (const ModelFile& file : manifest.files) manifest.source_hashes.push_back(file.sha256);
  if (json.contains("convert")) {
    // Set-up made a graph from the makers' file, and left the graph's hashes in a receipt.
    const Json receipt = ParseJsonFile(path.parent_path() / (manifest.name + ".receipt"));
    Require(receipt.at("from") == manifest.files[0].sha256, "it was converted from other weights");
    manifest.files = ParseFiles(receipt.at("files"), path.parent_path());
  }

  const std::string role = json.at("role");
  if (role == "detector") {
    manifest.role = ModelRole::kDetector;
    return manifest;
  }
  manifest.input = ParseInput(json.at("input"));
  if (role == "liveness") {
    manifest.role = ModelRole::kLiveness;
    return manifest;
  }
  Require(role == "embedder", "role must be detector, embedder or liveness");
  ParseEmbedder(json, manifest);
  return manifest;
}

}  // namespace

absl::Status ModelMissing(std::string_view name, std::string_view cause) {
  return FailedPrecondition(
      "MODEL_MISSING",
      fmt::format("Model {} cannot be used: {}. Run `make build` to install the models (offline, "
                  "with LINTEL_ASSETS set; see docs/models.md), then restart.",
                  name, cause));
}

absl::StatusOr<Manifest> ReadManifest(const std::filesystem::path& path) {
  try {
    return ParseManifest(path);
  } catch (const std::exception& error) {
    return ModelMissing(path.stem().string(), error.what());
  }
}

absl::StatusOr<std::string> ReadModelFile(std::string_view model, const ModelFile& file) {
  std::ifstream stream(file.path, std::ios::binary);
  if (!stream) return ModelMissing(model, fmt::format("cannot read {}", file.path.string()));
  std::ostringstream bytes;
  bytes << stream.rdbuf();
  if (Sha256Hex(bytes.view()) != file.sha256) {
    return ModelMissing(model, fmt::format("{} has the wrong SHA-256", file.path.string()));
  }
  return std::move(bytes).str();
}

std::string Fingerprint(const Manifest& manifest) {
  const InputConvention& input = manifest.input;
  std::string all = fmt::format("{} {} {} {}", input.side, input.rgb, input.mean, input.deviation);
  for (const auto& [x, y] : manifest.alignment) all += fmt::format(" {} {}", x, y);
  for (const std::string& hash : manifest.source_hashes) all += " " + hash;
  return Sha256Hex(all).substr(0, 16);
}

}  // namespace lintel
