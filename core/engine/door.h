#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/engine/engine.h"

// A door's question in two steps: Look turns an image into a template, and Judge decides on one or
// several. A stream looks many times and judges once.
namespace lintel {

struct Door {
  std::shared_ptr<const Token> token;
  Action action = Action::kIdentify;
  std::string gallery_id;
  Labels required_labels;  // Beside the token's.
  std::string claimed_id;  // For Action::kVerify.
  size_t max_candidates = 0;
};

struct Sighting {
  std::shared_ptr<const Gallery> gallery;  // As it was when the image was read.
  Reading reading;
  LivenessCheck liveness = LivenessCheck::kNone;
};

struct NamedCandidate {
  std::string person_id;
  double score = 0;
};

// Holds only what the door's token may know.
struct Verdict {
  Refusal refusal = Refusal::kUnknownFace;
  std::shared_ptr<const Person> person;  // Only with a match.
  std::vector<NamedCandidate> candidates;
  std::optional<double> score, threshold;
  LivenessCheck liveness = LivenessCheck::kNone;
  int64_t revision = 0;
  int64_t event_id = 0;
};

// Checks the request alone, so that a bad one is refused before any work.
absl::Status CheckDoor(const State& state, const Door& door);

absl::StatusOr<Sighting> Look(const State& state, const Door& door, const ImageSource& image);

// Decides against the newest state, so that a deletion during Look counts, and queues the audit
// event. If `sighting` has a refusal, that is the verdict and nobody is searched; otherwise the
// search is for `probes`.
absl::StatusOr<Verdict> Judge(Engine& engine, const Door& door, const Sighting& sighting,
                              std::span<const Template> probes);

}  // namespace lintel
