#include "core/door/door.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/access/audit_log.h"
#include "core/access/door_hours.h"
#include "core/door/refusals.h"
#include "core/model/decision.h"
#include "core/site/validation.h"

namespace lintel {
namespace {

// Matches nobody, so a card that is not enrolled takes the same path as a wrong face.
constexpr RecordNumber kNobody = -1;

Refusal CheckPermission(const Person& person, const DoorRequest& door, const ClockReading& clock) {
  const PersonState state = person.StateAt(clock);
  if (state == PersonState::kSuspended) return Refusal::kSuspended;
  if (state == PersonState::kExpired) return Refusal::kExpired;
  if (state == PersonState::kNotYetValid) return Refusal::kNotYetValid;
  const DoorRules& rules = door.token->rules;
  if (rules.lockdown) return Refusal::kLockedDown;
  const auto has = [&](const Labels& set) {
    return std::ranges::includes(person.details.labels, set);
  };
  const bool allowed = has(door.required_labels) && has(door.token->required_labels) &&
                       (rules.allow.empty() || std::ranges::any_of(rules.allow, has));
  return allowed ? WhyClosed(rules, clock) : Refusal::kLabelMissing;
}

void RecordClaim(const State& state, const Gallery& gallery, const DoorRequest& door,
                 AuditEvent& event) {
  const RecordNumber* number = door.claimed_card.empty()
                                   ? gallery.person_numbers.Find(door.claimed_id)
                                   : gallery.card_holders.Find(door.claimed_card);
  event.claimed = number != nullptr ? *number : kNobody;
  const Person* claimed = gallery.PersonNumbered(event.claimed);
  EventDetails details{.claimed_card = door.claimed_card};
  if (claimed == nullptr && !state.WasErased(gallery, door.claimed_id)) {
    details.claimed_id = door.claimed_id;
  }
  SealDetails(details, claimed != nullptr ? claimed->history_key : gallery.record.history_key,
              event);
}

// Sets the event's refusal, and its subject, score and threshold from the best candidate.
void RecordRanking(const Ranking& ranking, AuditEvent& event) {
  event.refusal = Decide(ranking, event.claimed);
  if (ranking.candidates.empty()) return;
  event.subject = ranking.candidates[0].person;
  event.score = ranking.candidates[0].score;
  if (std::isfinite(ranking.threshold)) event.threshold = ranking.threshold;
}

// The newest frame must match by itself too. Otherwise a member's earlier frames could lift the
// mean score for a lookalike who has taken their place.
void CheckNewestFrame(const ModelSnapshot& model, Query query, AuditEvent& event) {
  query.probes = query.probes.last(1);
  const Ranking ranking = model.Rank(query);
  if (Decide(ranking, query.claimed) != Refusal::kNone) {
    RecordRanking(ranking, event);
  } else if (ranking.candidates[0].person != event.subject) {
    event.refusal = Refusal::kTooCloseToCall;
  }
}

// Everybody is searched, and labels and dates are applied afterwards, to the best match alone. If
// barred people were left out of the search, one could be admitted as a similar colleague.
void Search(const Gallery& gallery, const DoorRequest& door, const Approach& approach,
            const ClockReading& clock, AuditEvent& event, Verdict& verdict) {
  const Query query{
      .probes = approach.templates,
      .false_accept_rate = approach.rate_share * gallery.record.options.max_false_accept_rate,
      .claimed = event.claimed,
      .candidates = door.max_candidates,
      .degradation = approach.probe.reading.degradation};
  const Ranking ranking = gallery.model->Rank(query);
  RecordRanking(ranking, event);
  if (ranking.candidates.empty()) return;
  if (event.refusal == Refusal::kNone && query.probes.size() > 1) {
    CheckNewestFrame(*gallery.model, query, event);
  }
  const std::shared_ptr<const Person>& person = *gallery.people.Find(event.subject);
  if (event.refusal == Refusal::kNone) {
    event.refusal = CheckPermission(*person, door, clock);
  }
  if (event.refusal == Refusal::kNone) verdict.person = person;
  for (const Candidate& candidate : ranking.candidates) {
    if (verdict.candidates.size() == door.max_candidates) break;
    verdict.candidates.push_back({(*gallery.people.Find(candidate.person))->id, candidate.score});
  }
}

// Records the attempt in `pauses`, and returns whether the face is now paused at this door.
bool IsPaused(Pauses& pauses, const Gallery& gallery, const Reading& reading,
              const AuditEvent& event) {
  // An attempt counts only if the face was searched for or failed the liveness check.
  const bool searched = event.subject != 0 && event.refusal != Refusal::kGalleryTooSmall;
  const Template& face = searched ? reading.features : reading.suspect;
  if (face.empty()) return false;
  Attempt attempt{.door = event.token, .gallery = gallery.number, .time = event.time};
  if (const std::optional<double> cosine = gallery.recognizer->SamePersonCosine()) {
    attempt.face = face;
    attempt.same_above = *cosine;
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

absl::Status CheckDoorRequest(const State& state, const DoorRequest& door) {
  RETURN_IF_ERROR(state.CheckConfirmed());
  RETURN_IF_ERROR(CheckLabels("required_labels", door.required_labels));
  const bool is_door = door.token->role == Role::kDoor;
  if (is_door && door.max_candidates > 0) {
    return PermissionDenied("CANDIDATES_FORBIDDEN",
                            "A door token never gets candidates. Leave max_candidates at 0.");
  }
  ASSIGN_OR_RETURN(const auto gallery, state.FindServingGallery(door.gallery_id));
  if (door.action != Action::kVerify) return absl::OkStatus();
  if (door.claimed_card.empty()) {
    return is_door ? CheckPersonId(door.claimed_id) : gallery->FindPerson(door.claimed_id).status();
  }
  if (!door.claimed_id.empty()) {
    return InvalidArgument("INVALID_FIELD",
                           "Verify takes a person_id or a card. Give one of them.");
  }
  RETURN_IF_ERROR(CheckCard(door.claimed_card));
  if (is_door || gallery->card_holders.Find(door.claimed_card) != nullptr) return absl::OkStatus();
  return NotFound("CARD_NOT_FOUND",
                  fmt::format("Nobody in the gallery has the card \"{}\". Cards are compared "
                              "exactly; UpdatePerson adds one.",
                              door.claimed_card));
}

absl::StatusOr<Probe> ReadProbe(const State& state, const DoorRequest& door,
                                const ImageSource& image, Doorway* doorway) {
  Probe probe;
  ASSIGN_OR_RETURN(probe.gallery, state.FindServingGallery(door.gallery_id));
  const bool required = probe.gallery->record.options.liveness_required;
  const bool check = required && !door.token->liveness_exempt;
  ASSIGN_OR_RETURN(probe.reading,
                   probe.gallery->recognizer->reader().ReadAt(
                       doorway, image, check ? Purpose::kLiveProbe : Purpose::kProbe));
  if (!check) {
    probe.liveness = required ? LivenessCheck::kExempt : LivenessCheck::kOff;
  } else if (!probe.reading.liveness_checked) {
    probe.liveness = LivenessCheck::kNotPossible;
  } else {
    probe.liveness = probe.reading.live ? LivenessCheck::kPassed : LivenessCheck::kFailed;
  }
  return probe;
}

absl::StatusOr<Verdict> Judge(Engine& engine, Pauses& pauses, const DoorRequest& request,
                              const Approach& approach) {
  const Probe& probe = approach.probe;
  const std::shared_ptr<const State> state = engine.state();
  const ClockReading clock = engine.ReadClock();
  DoorRequest door = request;
  door.token = *state->tokens.Find(request.token->number);
  // These checks guard admissions only. A refusal is audited even if the token was revoked
  // meanwhile.
  if (probe.reading.refusal == Refusal::kNone) {
    RETURN_IF_ERROR(engine.CheckServing());
    RETURN_IF_ERROR(state->CheckConfirmed());
    RETURN_IF_ERROR(state->CheckToken(door.token->number, clock.now()));
  }
  // By number, since another gallery may have taken the id.
  const std::shared_ptr<const Gallery>* found = state->galleries.Find(probe.gallery->number);
  if (found == nullptr) return GalleryChanged();
  const Gallery& gallery = **found;
  RETURN_IF_ERROR(gallery.recognizer.status());
  const bool upgraded_since = gallery.recognizer->recipe() != probe.gallery->recognizer->recipe();
  if (upgraded_since && probe.reading.refusal == Refusal::kNone) return GalleryChanged();

  AuditEvent event{.id = NewEventId(),
                   .time = clock.now(),
                   .action = door.action,
                   .token = door.token->number,
                   .gallery = gallery.number,
                   .revision = state->head.revision,
                   .refusal = probe.reading.refusal,
                   .liveness = probe.liveness};
  if (event.refusal == Refusal::kNone && probe.liveness == LivenessCheck::kOff &&
      gallery.record.options.liveness_required && !door.token->liveness_exempt) {
    // Liveness has been turned on since the image was read.
    if (door.action != Action::kIdentifyStream) return GalleryChanged();
    event.refusal = Refusal::kApproachTooBrief;
  }
  if (door.action == Action::kVerify) RecordClaim(*state, gallery, door, event);
  Verdict verdict{.liveness = event.liveness, .revision = event.revision, .event_id = event.id};
  if (event.refusal == Refusal::kNone) {
    Search(gallery, door, approach, clock, event, verdict);
  }
  if (door.token->role == Role::kDoor && !upgraded_since &&
      IsPaused(pauses, gallery, probe.reading, event)) {
    event.refusal = Refusal::kPaused;
    verdict.person = nullptr;
    // The door must not learn which of its tries would have passed.
    if (probe.reading.liveness_checked) verdict.liveness = LivenessCheck::kNotPossible;
  }
  // Every stranger is nearest to somebody, but must not appear in that person's history.
  if (LikenessOf(event) == Likeness::kFar) event.subject = 0;
  event.decision = Explain(event.refusal).decision;
  engine.Audit(event);

  verdict.refusal = event.refusal;
  verdict.identified = event.decision == Decision::kNotPermitted ? event.subject : event.claimed;
  if (verdict.person && door.token->rules.reveal_cards) {
    verdict.cards = verdict.person->details.cards;
  }
  // A door gets no score with a refusal, or a stolen terminal could hill-climb to an image that
  // matches.
  if (verdict.person || door.token->role != Role::kDoor) {
    verdict.score = event.score;
    verdict.threshold = event.threshold;
  }
  return verdict;
}

}  // namespace lintel
