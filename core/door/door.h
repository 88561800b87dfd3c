#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/door/pauses.h"
#include "core/door/sent_frame.h"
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
  std::shared_ptr<const SentFrame> frame;  // Only at a door that holds its refused frames.
};

// What is judged: one image, or one try of a face that a stream has followed.
struct Approach {
  Probe probe;                      // The newest image. If it has a refusal, nobody is searched.
  std::vector<Template> templates;  // What is searched for.
  double rate_share = 1;            // Of the gallery's stranger rate.
};

struct NamedCandidate {
  std::string person_id;
  double score = 0;
};

// But for `identified`, holds only what the door's token may know.
struct Verdict {
  Refusal refusal = Refusal::kUnknownFace;
  std::shared_ptr<const Person> person;  // Only with a match.
  Cards cards;                           // Theirs, if the door may know them.
  std::vector<NamedCandidate> candidates;
  std::optional<double> score, threshold;
  LivenessCheck liveness = LivenessCheck::kNone;
  int64_t revision = 0;
  int64_t event_id = 0;
  // For the desk: who was recognised and kept out, or else whose card was shown.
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
