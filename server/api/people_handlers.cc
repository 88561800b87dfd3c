#include <fmt/core.h>

#include "core/access/confinement.h"
#include "core/people/erasure.h"
#include "core/people/people.h"
#include "core/people/search.h"
#include "core/site/validation.h"
#include "server/api/convert.h"
#include "server/api/handlers.h"

namespace lintel::rpc {

Result<v1::CreatePersonResponse> CreatePerson(RequestCall& call,
                                              const v1::CreatePersonRequest& request) {
  ASSIGN_OR_RETURN(const DetailsUpdate details, DetailsFrom(request.person()));
  return WithRevision<v1::CreatePersonResponse>(
      lintel::CreatePerson(call.engine(), call.CallerOf(request),
                           {request.gallery_id(), request.person().person_id()}, details));
}

Result<v1::GetPersonResponse> GetPerson(RequestCall& call, const v1::GetPersonRequest& request) {
  const std::shared_ptr<const State> state = call.engine().state();
  ASSIGN_OR_RETURN(const auto gallery, state->FindGallery(request.gallery_id()));
  ASSIGN_OR_RETURN(const auto person, gallery->FindPerson(request.person_id()));
  RETURN_IF_ERROR(CheckReach(call.token().get(), *person));
  v1::GetPersonResponse response;
  *response.mutable_person() = ToProto(*person, call.engine().ReadClock());
  response.set_revision(state->head.revision);
  return response;
}

Result<v1::ListPeopleResponse> ListPeople(RequestCall& call, const v1::ListPeopleRequest& request) {
  RETURN_IF_ERROR(CheckLength("query", request.query(), 0, 256));
  RETURN_IF_ERROR(CheckRange("state", request.state(), 0, v1::PersonState_MAX));
  PersonSearch search(request.query());
  search.labels = FromProto(request.labels());
  RETURN_IF_ERROR(CheckLabels("labels", search.labels));
  if (request.state() != 0) search.state = static_cast<PersonState>(request.state());
  search.lacking_upgrade = request.lacking_upgrade();

  const std::shared_ptr<const State> state = call.engine().state();
  ASSIGN_OR_RETURN(const auto gallery, state->FindGallery(request.gallery_id()));
  if (search.lacking_upgrade && !gallery->record.upgrade) {
    return FailedPrecondition("NO_UPGRADE",
                              "The gallery is not being upgraded, so nobody lacks anything.");
  }
  const ClockReading clock = call.engine().ReadClock();
  return ListPage<v1::ListPeopleResponse>(
      *state, fmt::format("people.{}", gallery->number), gallery->people, request,
      [&](auto& response, const auto& person) -> size_t {
        if (!Reaches(call.token().get(), *person) || !search.Finds(*person, clock)) return 0;
        return (*response.add_people() = ToProto(*person, clock)).ByteSizeLong();
      });
}

Result<v1::UpdatePersonResponse> UpdatePerson(RequestCall& call,
                                              const v1::UpdatePersonRequest& request) {
  ASSIGN_OR_RETURN(DetailsUpdate update, DetailsFrom(request.person(), request.update_mask()));
  for (const auto& [key, value] : request.set_labels()) update.statement.labels[key] = value;
  for (const std::string& key : request.remove_labels()) update.statement.labels[key].reset();
  update.add_cards = FromProto(request.add_cards());
  update.remove_cards = FromProto(request.remove_cards());
  return WithRevision<v1::UpdatePersonResponse>(lintel::UpdatePerson(
      call.engine(), call.CallerOf(request),
      {request.gallery_id(), request.person().person_id(), request.expected_revision()}, update));
}

Result<v1::SuspendPersonResponse> SuspendPerson(RequestCall& call,
                                                const v1::SuspendPersonRequest& request) {
  return WithRevision<v1::SuspendPersonResponse>(lintel::SuspendPerson(
      call.engine(), call.CallerOf(request), TargetOf(request), request.reason()));
}

Result<v1::ResumePersonResponse> ResumePerson(RequestCall& call,
                                              const v1::ResumePersonRequest& request) {
  return WithRevision<v1::ResumePersonResponse>(
      lintel::ResumePerson(call.engine(), call.CallerOf(request), TargetOf(request)));
}

Result<v1::DeletePhotoResponse> DeletePhoto(RequestCall& call,
                                            const v1::DeletePhotoRequest& request) {
  return WithRevision<v1::DeletePhotoResponse>(lintel::DeletePhoto(
      call.engine(), call.CallerOf(request), TargetOf(request), request.sha256()));
}

Result<v1::DeletePersonResponse> DeletePerson(RequestCall& call,
                                              const v1::DeletePersonRequest& request) {
  const auto revision =
      lintel::DeletePerson(call.engine(), call.CallerOf(request), TargetOf(request));
  call.runtime().refused_frames.Sweep();
  return WithRevision<v1::DeletePersonResponse>(revision);
}

}  // namespace lintel::rpc
