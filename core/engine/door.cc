#include "core/engine/door.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/engine/refusals.h"
#include "core/engine/validation.h"
#include "core/model/decision.h"

namespace lintel {
namespace {

// Matches nobody, so a card that is not enrolled takes the same path as a wrong face.
constexpr Number kNobody = -1;

Refusal CheckPermission(const PersonDetails& person, const Door& door, Time now) {
  if (person.valid_from && now < *person.valid_from) return Refusal::kNotYetValid;
  if (person.valid_until && now >= *person.valid_until) return Refusal::kExpired;
  const bool labelled = std::ranges::includes(person.labels, door.required_labels) &&
                        std::ranges::includes(person.labels, door.token->required_labels);
  return labelled ? Refusal::kNone : Refusal::kLabelMissing;
}

// Sets the event's refusal, and the best person's figures.
void Record(const Ranking& ranking, AuditEvent& event) {
  event.refusal = Decide(ranking, event.claimed);
  if (ranking.candidates.empty()) return;
  event.subject = ranking.candidates[0].person;
  event.score = ranking.candidates[0].score;
  if (std::isfinite(ranking.threshold)) event.threshold = ranking.threshold;
}

// A member's first frames could carry the mean for a lookalike who has taken their place.
void CheckNewestFrame(const ModelSnapshot& model, Query query, AuditEvent& event) {
  query.probes = query.probes.last(1);
  const Ranking ranking = model.Rank(query);
  if (Decide(ranking, query.claimed) != Refusal::kNone) {
    Record(ranking, event);
  } else if (ranking.candidates[0].person != event.subject) {
    event.refusal = Refusal::kTooCloseToCall;
  }
}

// Everyone is searched, and only then are labels and dates applied, to the best match alone: a
// barred colleague's own row is the best evidence against admitting them as somebody else.
void Search(const Gallery& gallery, const Door& door, std::span<const Template> probes,
            double degradation, AuditEvent& event, Verdict& verdict) {
  const Query query{.probes = probes,
                    .false_accept_rate = gallery.record.options.max_false_accept_rate,
                    .claimed = event.claimed,
                    .candidates = door.max_candidates,
                    .degradation = degradation};
  const Ranking ranking = gallery.model->Rank(query);
  Record(ranking, event);
  if (ranking.candidates.empty()) return;
  if (event.refusal == Refusal::kNone && probes.size() > 1) {
    CheckNewestFrame(*gallery.model, query, event);
  }
  const std::shared_ptr<const Person>& person = *gallery.people.Find(event.subject);
  if (event.refusal == Refusal::kNone) {
    event.refusal = CheckPermission(person->details, door, event.time);
  }
  if (event.refusal == Refusal::kNone) verdict.person = person;
  for (const Candidate& candidate : ranking.candidates) {
    if (verdict.candidates.size() == door.max_candidates) break;
    verdict.candidates.push_back({(*gallery.people.Find(candidate.person))->id, candidate.score});
  }
}

// Notes how the face fared, and says whether it is paused at this door.
bool IsPaused(Pauses& pauses, const Gallery& gallery, const Reading& reading,
              const AuditEvent& event) {
  // A face that was neither searched for nor checked for liveness has had no chance.
  const bool searched = event.subject != 0 && event.refusal != Refusal::kGalleryTooSmall;
  const Template& face = searched ? reading.features : reading.suspect;
  if (face.empty()) return false;
  Attempt attempt{.door = event.token, .gallery = gallery.number, .time = event.time};
  if (const std::optional<Calibration>& calibration = gallery.equipment->calibration) {
    attempt.face = face;
    attempt.same_above = calibration->lone_threshold;
  } else if (const Ranking ranking = gallery.model->Rank({.probes = {&face, 1}});
             !ranking.candidates.empty()) {
    attempt.nearest = ranking.candidates[0].person;
  }
  const bool recognised =
      event.refusal == Refusal::kNone || Explain(event.refusal).decision == Decision::kNotPermitted;
  return pauses.Record(std::move(attempt),
                       recognised ? Pauses::Outcome::kRecognised : Pauses::Outcome::kFailed);
}

}  // namespace

absl::Status CheckDoor(const State& state, const Door& door) {
  RETURN_IF_ERROR(state.CheckConfirmed());
  RETURN_IF_ERROR(CheckLabels("required_labels", door.required_labels));
  const bool is_door = door.token->role == Role::kDoor;
  if (is_door && door.max_candidates > 0) {
    return PermissionDenied("CANDIDATES_FORBIDDEN",
                            "A door token never gets candidates. Leave max_candidates at 0.");
  }
  ASSIGN_OR_RETURN(const auto gallery, state.FindEquippedGallery(door.gallery_id));
  if (door.action != Action::kVerify) return absl::OkStatus();
  return is_door ? CheckPersonId(door.claimed_id) : gallery->FindPerson(door.claimed_id).status();
}

absl::StatusOr<Sighting> Look(const State& state, const Door& door, const ImageSource& image) {
  Sighting sighting;
  ASSIGN_OR_RETURN(sighting.gallery, state.FindEquippedGallery(door.gallery_id));
  const bool required = sighting.gallery->record.options.liveness_required;
  const bool check = required && !door.token->liveness_exempt;
  ASSIGN_OR_RETURN(sighting.reading, sighting.gallery->equipment->reader->Read(
                                         image, check ? Purpose::kLiveProbe : Purpose::kProbe));
  if (!check) {
    sighting.liveness = required ? LivenessCheck::kExempt : LivenessCheck::kOff;
  } else if (!sighting.reading.liveness_checked) {
    sighting.liveness = LivenessCheck::kNotPossible;
  } else {
    sighting.liveness = sighting.reading.live ? LivenessCheck::kPassed : LivenessCheck::kFailed;
  }
  return sighting;
}

absl::StatusOr<Verdict> Judge(Engine& engine, const Door& door, const Sighting& sighting,
                              std::span<const Template> probes) {
  RETURN_IF_ERROR(engine.CheckFresh());
  const std::shared_ptr<const State> state = engine.state();
  RETURN_IF_ERROR(state->CheckConfirmed());
  RETURN_IF_ERROR(state->CheckToken(door.token->number));
  // By number: after a swap, the templates still belong to the gallery that read them.
  const std::shared_ptr<const Gallery>* found = state->galleries.Find(sighting.gallery->number);
  if (found == nullptr) return GalleryChanged();
  const Gallery& gallery = **found;
  RETURN_IF_ERROR(gallery.equipment.status());

  AuditEvent event{.id = NewEventId(),
                   .time = engine.Now(),
                   .action = door.action,
                   .token = door.token->number,
                   .gallery = gallery.number,
                   .revision = state->head.revision,
                   .refusal = sighting.reading.refusal,
                   .liveness = sighting.liveness};
  if (door.action == Action::kVerify) {
    const Number* claimed = gallery.person_numbers.Find(door.claimed_id);
    event.claimed = claimed != nullptr ? *claimed : kNobody;
  }
  Verdict verdict{.liveness = event.liveness, .revision = event.revision, .event_id = event.id};
  if (event.refusal == Refusal::kNone) {
    Search(gallery, door, probes, sighting.reading.degradation, event, verdict);
  }
  if (door.token->role == Role::kDoor &&
      IsPaused(engine.pauses(), gallery, sighting.reading, event)) {
    event.refusal = Refusal::kPaused;
    verdict.person = nullptr;
    // The door must not learn which of its tries would have passed.
    if (sighting.reading.liveness_checked) verdict.liveness = LivenessCheck::kNotPossible;
  }
  event.decision = Explain(event.refusal).decision;
  engine.Audit(event);

  verdict.refusal = event.refusal;
  // A score that follows the image would let a stolen terminal climb its way to a face.
  if (verdict.person || door.token->role != Role::kDoor) {
    verdict.score = event.score;
    verdict.threshold = event.threshold;
  }
  return verdict;
}

}  // namespace lintel
