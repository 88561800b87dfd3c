#include "server/door_handlers.h"

#include "core/engine/validation.h"
#include "server/convert.h"
#include "server/handlers.h"

namespace lintel {
namespace {

template <typename Request>
absl::StatusOr<v1::IdentifyResponse> Answer(Call& call, const Request& request, Door door) {
  door.token = call.token();
  door.gallery_id = request.gallery_id();
  door.required_labels = FromProto(request.required_labels());
  RETURN_IF_ERROR(CheckDoor(*call.engine().state(), door));
  ASSIGN_OR_RETURN(const ImageSource image, ImageOf(request));
  ASSIGN_OR_RETURN(const Sighting sighting, TimedLook(call, door, image));
  return TimedJudge(call, door, sighting, {&sighting.reading.features, 1});
}

}  // namespace

absl::StatusOr<Sighting> TimedLook(Call& call, const Door& door, const ImageSource& image) {
  ASSIGN_OR_RETURN(Sighting sighting, Look(*call.engine().state(), door, image));
  call.metrics().TimeStages(sighting.reading.times);
  return sighting;
}

absl::StatusOr<v1::IdentifyResponse> TimedJudge(Call& call, const Door& door,
                                                const Sighting& sighting,
                                                std::span<const Template> probes) {
  std::optional<StageTimer> timer;
  if (sighting.reading.refusal == Refusal::kNone) timer.emplace(call.metrics(), "search");
  ASSIGN_OR_RETURN(const Verdict verdict, Judge(call.engine(), door, sighting, probes));
  call.metrics().CountDecision(verdict.refusal);
  return ToProto(sighting, verdict);
}

namespace rpc {

Result<v1::IdentifyResponse> Identify(RequestCall& call, const v1::IdentifyRequest& request) {
  RETURN_IF_ERROR(CheckRange("max_candidates", request.max_candidates(), 0, 100));
  return Answer(call, request, {.max_candidates = static_cast<size_t>(request.max_candidates())});
}

Result<v1::VerifyResponse> Verify(RequestCall& call, const v1::VerifyRequest& request) {
  ASSIGN_OR_RETURN(
      const v1::IdentifyResponse answer,
      Answer(call, request, {.action = Action::kVerify, .claimed_id = request.person_id()}));
  v1::VerifyResponse response;
  response.set_decision(answer.decision());
  if (answer.has_face()) *response.mutable_face() = answer.face();
  response.set_revision(answer.revision());
  response.set_display_name(answer.display_name());
  response.set_reason(answer.reason());
  response.set_advice(answer.advice());
  response.set_prompt(answer.prompt());
  response.set_remedy(answer.remedy());
  response.set_liveness(answer.liveness());
  if (answer.has_score()) response.set_score(answer.score());
  if (answer.has_threshold()) response.set_threshold(answer.threshold());
  response.set_event_id(answer.event_id());
  return response;
}

}  // namespace rpc
}  // namespace lintel
