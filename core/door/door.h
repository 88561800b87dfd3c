#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/door/pauses.h"
#include "core/door/sent_frame.h"
#include "core/site/engine.h"

// A door's decision has two steps: ReadProbe turns an image into a template, and Judge decides on
// one or several. A stream reads many frames and judges once. All of these are thread-safe.
namespace lintel {

struct DoorRequest {
  std::shared_ptr<const Token> token;
  Action action = Action::kIdentify;
  std::string gallery_id;
  Labels required_labels;                // In addition to the token's.
  std::string claimed_id, claimed_card;  // One of them, for Action::kVerify.
  size_t max_candidates = 0;
};

// One image of whoever is at the door.
struct Probe {
  std::shared_ptr<const Gallery> gallery;  // As it was when the image was read.
  Reading reading;
  LivenessCheck liveness = LivenessCheck::kNone;
  std::shared_ptr<const SentFrame> frame;  // Only at a door that holds its refused frames.
};

// What is judged: one image, or one try of a face that a stream has followed.
struct Approach {
  Probe probe;                      // The newest image. If it has a refusal, nobody is searched.
  std::vector<Template> templates;  // What is searched for.
  // The fraction of the gallery's stranger rate that this try may use.
  double rate_share = 1;
};

struct NamedCandidate {
  std::string person_id;
  double score = 0;
};

// Apart from `identified`, holds only what the door's token may know.
struct Verdict {
  Refusal refusal = Refusal::kUnknownFace;
  std::shared_ptr<const Person> person;  // Only with a match.
  Cards cards;                           // The person's, if the door has reveal_cards.
  std::vector<NamedCandidate> candidates;
  std::optional<double> score, threshold;
  LivenessCheck liveness = LivenessCheck::kNone;
  int64_t revision = 0;
  int64_t event_id = 0;
  // For the security desk only: who was recognised but not permitted, or else whose id or card was
  // claimed.
  RecordNumber identified = 0;
};

// Checks the request alone, so that a bad one is refused before any work.
absl::Status CheckDoorRequest(const State& state, const DoorRequest& door);

absl::StatusOr<Probe> ReadProbe(const State& state, const DoorRequest& door,
                                const ImageSource& image, Doorway* doorway = nullptr);

// Decides against the newest state, so that a deletion or a lockdown during ReadProbe counts, and
// queues the audit event.
absl::StatusOr<Verdict> Judge(Engine& engine, Pauses& pauses, const DoorRequest& request,
                              const Approach& approach);

}  // namespace lintel
