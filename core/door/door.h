#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/door/pauses.h"
#include "core/site/engine.h"

// A door's question in two steps: ReadProbe turns an image into a template, and Judge decides on
// one or several. A stream reads many frames and judges once.
namespace lintel {

struct DoorRequest {
  std::shared_ptr<const Token> token;
  Action action = Action::kIdentify;
  std::string gallery_id;
  Labels required_labels;                // Beside the token's.
  std::string claimed_id, claimed_card;  // One of them, for Action::kVerify.
  size_t max_candidates = 0;
};

// One image of whoever is at the door.
struct Probe {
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
absl::Status CheckDoorRequest(const State& state, const DoorRequest& door);

absl::StatusOr<Probe> ReadProbe(const State& state, const DoorRequest& door,
                                const ImageSource& image);

// Decides against the newest state, so that a deletion during ReadProbe counts, and queues the
// audit event. If `probe` has a refusal, that is the verdict and nobody is searched; otherwise the
// search is for `templates`.
absl::StatusOr<Verdict> Judge(Engine& engine, Pauses& pauses, const DoorRequest& door,
                              const Probe& probe, std::span<const Template> templates);

}  // namespace lintel
