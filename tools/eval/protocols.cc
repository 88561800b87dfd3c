#include "tools/eval/protocols.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "tools/eval/closed_set.h"

namespace lintel::eval {
namespace {

// Yale B's names end in the light's azimuth and elevation, as in yaleB01_P00A-035E+15.
bool HasLightOf13To50Degrees(const std::string& stem) {
  constexpr double kRadians = std::numbers::pi / 180;
  const size_t at = stem.rfind('A');
  int azimuth = 0;
  int elevation = 0;
  if (at == std::string::npos || stem.size() != at + 9 ||
      !absl::SimpleAtoi(stem.substr(at + 1, 4), &azimuth) ||
      !absl::SimpleAtoi(stem.substr(at + 6), &elevation)) {
    return false;
  }
  const double angle = std::acos(std::cos(azimuth * kRadians) * std::cos(elevation * kRadians));
  const double degrees = std::round(angle / kRadians);
  return degrees >= 13 && degrees <= 50;
}

// PIE's photos 01 to 21 have a flash alone.
bool HasNoRoomLight(const std::string& stem) {
  int number = 0;
  return absl::SimpleAtoi(stem, &number) && number <= 21;
}

// Some photos of a set, chosen by their names less the extension.
struct Subset {
  const char* set;
  bool (*keeps)(const std::string& stem) = nullptr;
};

struct Protocol {
  std::string name;
  Subset photos;
  std::vector<std::string> features;
  ClosedSetPlan plan;
  std::optional<Subset> generic = {};
  size_t first_people_generic = 0;
};

const std::vector<Protocol>& Protocols() {
  constexpr Subset kYaleLights = {"yaleb", HasLightOf13To50Degrees};
  constexpr Subset kPieLights = {"pie32", HasNoRoomLight};
  using Names = std::vector<std::string>;
  static const Names classic = {"pixel", "gabor", "lbp-plain", "lbp"};
  static const Names table_one = {"2dpca", "chi-square", "pca",     "lrc-1",
                                  "lrc-2", "lra",        "lra-star"};
  static const Names generic = {"lra", "lra-gl"};
  static const Names ensembles = {"pca-lda", "random-subspace", "quad-tree-paper", "quad-tree"};
  static const std::vector<Protocol> protocols = {
      {"yaleb-lights", kYaleLights, classic, {table_one}},
      {"pie-lights", kPieLights, classic, {table_one}},
      {"yaleb-generic", kYaleLights, classic, {generic}, std::nullopt, 10},
      {"yaleb-from-pie", kYaleLights, classic, {generic}, kPieLights},
      {"pie-from-yaleb", kPieLights, classic, {generic}, kYaleLights},
      {"yaleb-incremental",
       {"yaleb"},
       {"pixel", "lbp"},
       {.methods = {"lrc-1", "lra"}, .photos = {1, 4, 8, 16, 32}, .increments = true}},
      {"orl-quad-tree", {"orl32"}, {"pixel"}, {ensembles, {1, 2, 3, 4, 5}}},
      {"yaleb-quad-tree", {"yaleb32"}, {"pixel"}, {ensembles, {5, 10, 20}}},
      {"pie-quad-tree", {"pie32"}, {"pixel"}, {ensembles, {5, 10}}}};
  return protocols;
}

absl::Status AddSubset(const std::filesystem::path& data, const Subset& subset, Role role,
                       PhotoList& list) {
  RETURN_IF_ERROR(AddFolder(data / subset.set, role, list));
  std::erase_if(list.photos, [&](const Photo& photo) {
    return photo.role == role && subset.keeps && !subset.keeps(photo.path.stem());
  });
  if (std::ranges::count(list.photos, role, &Photo::role) > 0) return absl::OkStatus();
  return InvalidArgument("FOLDER_UNUSABLE",
                         fmt::format("No photo in {} is named as this protocol expects. "
                                     "docs/research/experiments.md gives the names.",
                                     Quoted(data / subset.set)));
}

}  // namespace

std::vector<std::string> ProtocolNames() {
  std::vector<std::string> names;
  for (const Protocol& protocol : Protocols()) names.push_back(protocol.name);
  return names;
}

absl::Status RunProtocol(const std::string& name, const std::filesystem::path& data,
                         EvalSettings settings, Report& report) {
  const Protocol& protocol = *std::ranges::find(Protocols(), name, &Protocol::name);
  PhotoList list;
  RETURN_IF_ERROR(AddSubset(data, protocol.photos, Role::kDrawn, list));
  RETURN_IF_ERROR(MakeFirstPeopleGeneric(protocol.first_people_generic, list));
  if (protocol.generic) RETURN_IF_ERROR(AddSubset(data, *protocol.generic, Role::kGeneric, list));
  settings.features = protocol.features;
  settings.aligned = true;
  return RunClosedSet(name, std::move(list), protocol.plan, settings, report);
}

}  // namespace lintel::eval
