#include "server/api/door_handlers.h"

#include "core/site/validation.h"
#include "server/api/convert.h"
#include "server/api/handlers.h"

namespace lintel {
namespace {

template <typename Request>
absl::Status ReadAndJudge(Call& call, const Request& request, DoorRequest door,
                          AnswerHandler answer) {
  call.runtime().last_calls.Note(call.token()->number, call.engine().Now());
  door.token = call.token();
  door.gallery_id = request.gallery_id();
  door.required_labels = FromProto(request.required_labels());
  RETURN_IF_ERROR(CheckDoorRequest(*call.engine().state(), door));
  ASSIGN_OR_RETURN(const ImageSource image, ImageOf(request));
  Approach approach;
  ASSIGN_OR_RETURN(approach.probe, TimedReadProbe(call, door, image));
  approach.templates = {approach.probe.reading.features};
  return JudgeThen(call, std::move(door), std::move(approach), std::move(answer));
}

v1::VerifyResponse AsVerifyResponse(const v1::IdentifyResponse& answer) {
  v1::VerifyResponse response;
  response.set_decision(answer.decision());
  response.set_person_id(answer.person_id());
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

}  // namespace

absl::StatusOr<Probe> TimedReadProbe(Call& call, const DoorRequest& door, const ImageSource& image,
                                     Doorway* doorway) {
  ASSIGN_OR_RETURN(Probe probe, ReadProbe(*call.engine().state(), door, image, doorway));
  call.metrics().TimeStages(probe.reading.times);
  probe.frame = call.runtime().refused_frames.CopyIfHeld(door.token->number, probe.reading, image);
  return probe;
}

absl::StatusOr<v1::IdentifyResponse> TimedJudge(Call& call, const DoorRequest& door,
                                                const Approach& approach) {
  const Probe& probe = approach.probe;
  std::optional<StageTimer> timer;
  if (probe.reading.refusal == Refusal::kNone) timer.emplace(call.metrics(), "search");
  ASSIGN_OR_RETURN(const Verdict verdict,
                   Judge(call.engine(), call.runtime().pauses, door, approach));
  call.metrics().CountDecision(verdict.refusal);
  call.runtime().refused_frames.Hold(door.token->number, probe, verdict);
  return ToProto(probe, verdict);
}

bool MustWaitForRefit(const State& state, const Probe& probe) {
  // A face that failed liveness is ranked too, to count it towards a pause.
  if (probe.reading.refusal != Refusal::kNone && probe.reading.suspect.empty()) return false;
  const std::shared_ptr<const Gallery>* gallery = state.galleries.Find(probe.gallery->number);
  return gallery != nullptr && (*gallery)->model && !(*gallery)->model->IsFitted();
}

absl::Status JudgeThen(Call& call, DoorRequest door, Approach approach, AnswerHandler answer) {
  const RecordNumber gallery = approach.probe.gallery->number;
  const bool refit = MustWaitForRefit(*call.engine().state(), approach.probe);
  auto judge = [&call, door = std::move(door), approach = std::move(approach),
                answer = std::move(answer)]() -> absl::Status {
    ASSIGN_OR_RETURN(v1::IdentifyResponse response, TimedJudge(call, door, approach));
    return answer(std::move(response));
  };
  if (!refit) return judge();
  call.ThenRefit(gallery, std::move(judge));
  return absl::OkStatus();
}

namespace rpc {

absl::Status Identify(RequestCall& call,
                      const std::shared_ptr<const v1::IdentifyRequest>& request) {
  RETURN_IF_ERROR(CheckRange("max_candidates", request->max_candidates(), 0, 100));
  return ReadAndJudge(call, *request,
                      {.max_candidates = static_cast<size_t>(request->max_candidates())},
                      [&call](const v1::IdentifyResponse& answer) { return call.Reply(answer); });
}

absl::Status Verify(RequestCall& call, const std::shared_ptr<const v1::VerifyRequest>& request) {
  return ReadAndJudge(
      call, *request,
      {.action = Action::kVerify,
       .claimed_id = request->person_id(),
       .claimed_card = request->card()},
      [&call](const v1::IdentifyResponse& answer) { return call.Reply(AsVerifyResponse(answer)); });
}

}  // namespace rpc
}  // namespace lintel
