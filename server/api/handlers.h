#pragma once

#include <memory>

#include "lintel/v1/admin_service.pb.h"
#include "lintel/v1/face_service.pb.h"
#include "server/api/request_call.h"

// One function an RPC; routes.cc says who may call it and where it runs. By then the token is
// checked, and gallery_id is filled in and within the token's reach.
namespace lintel::rpc {

template <typename Response>
using Result = absl::StatusOr<Response>;

// These reply from the workers, or from the refit lane. A handler that takes a shared_ptr may keep
// the request for later steps.
absl::Status Identify(RequestCall& call, const std::shared_ptr<const v1::IdentifyRequest>& request);
absl::Status Verify(RequestCall& call, const std::shared_ptr<const v1::VerifyRequest>& request);

// These start on the workers and reply from the writer.
absl::Status Enroll(RequestCall& call, const std::shared_ptr<const v1::EnrollRequest>& request);
absl::Status AddGeneric(RequestCall& call,
                        const std::shared_ptr<const v1::AddGenericRequest>& request);
absl::Status GetRefusedFrame(RequestCall& call,
                             const std::shared_ptr<const v1::GetRefusedFrameRequest>& request);

// This starts in the importer lane, and sends its replies from the sheet lane.
absl::Status ReadSheet(RequestCall& call,
                       const std::shared_ptr<const v1::ReadSheetRequest>& request);

Result<v1::CheckPhotoResponse> CheckPhoto(RequestCall& call, const v1::CheckPhotoRequest& request);
Result<v1::ListRefusedFramesResponse> ListRefusedFrames(
    RequestCall& call, const v1::ListRefusedFramesRequest& request);

Result<v1::CreatePersonResponse> CreatePerson(RequestCall& call,
                                              const v1::CreatePersonRequest& request);
Result<v1::GetPersonResponse> GetPerson(RequestCall& call, const v1::GetPersonRequest& request);
Result<v1::ListPeopleResponse> ListPeople(RequestCall& call, const v1::ListPeopleRequest& request);
Result<v1::UpdatePersonResponse> UpdatePerson(RequestCall& call,
                                              const v1::UpdatePersonRequest& request);
Result<v1::SuspendPersonResponse> SuspendPerson(RequestCall& call,
                                                const v1::SuspendPersonRequest& request);
Result<v1::ResumePersonResponse> ResumePerson(RequestCall& call,
                                              const v1::ResumePersonRequest& request);
Result<v1::DeletePhotoResponse> DeletePhoto(RequestCall& call,
                                            const v1::DeletePhotoRequest& request);
Result<v1::DeletePersonResponse> DeletePerson(RequestCall& call,
                                              const v1::DeletePersonRequest& request);
Result<v1::ListGenericSubjectsResponse> ListGenericSubjects(
    RequestCall& call, const v1::ListGenericSubjectsRequest& request);
Result<v1::DeleteGenericSubjectResponse> DeleteGenericSubject(
    RequestCall& call, const v1::DeleteGenericSubjectRequest& request);

Result<v1::CreateGalleryResponse> CreateGallery(RequestCall& call,
                                                const v1::CreateGalleryRequest& request);
Result<v1::GetGalleryResponse> GetGallery(RequestCall& call, const v1::GetGalleryRequest& request);
Result<v1::ListGalleriesResponse> ListGalleries(RequestCall& call,
                                                const v1::ListGalleriesRequest& request);
Result<v1::UpdateGalleryResponse> UpdateGallery(RequestCall& call,
                                                const v1::UpdateGalleryRequest& request);
Result<v1::DeleteGalleryResponse> DeleteGallery(RequestCall& call,
                                                const v1::DeleteGalleryRequest& request);
Result<v1::UpgradeGalleryResponse> UpgradeGallery(RequestCall& call,
                                                  const v1::UpgradeGalleryRequest& request);

Result<v1::CreateTokenResponse> CreateToken(RequestCall& call,
                                            const v1::CreateTokenRequest& request);
Result<v1::ListTokensResponse> ListTokens(RequestCall& call, const v1::ListTokensRequest& request);
Result<v1::RevokeTokenResponse> RevokeToken(RequestCall& call,
                                            const v1::RevokeTokenRequest& request);
Result<v1::ListDoorsResponse> ListDoors(RequestCall& call, const v1::ListDoorsRequest& request);
Result<v1::UpdateDoorsResponse> UpdateDoors(RequestCall& call,
                                            const v1::UpdateDoorsRequest& request);
Result<v1::ReplayAuditEventsResponse> ReplayAuditEvents(
    RequestCall& call, const v1::ReplayAuditEventsRequest& request);
Result<v1::ConfirmClockResponse> ConfirmClock(RequestCall& call,
                                              const v1::ConfirmClockRequest& request);
Result<v1::ConfirmRestoreResponse> ConfirmRestore(RequestCall& call,
                                                  const v1::ConfirmRestoreRequest& request);
Result<v1::RotateKeyResponse> RotateKey(RequestCall& call, const v1::RotateKeyRequest& request);
Result<v1::GetServerInfoResponse> GetServerInfo(RequestCall& call,
                                                const v1::GetServerInfoRequest& request);
Result<v1::ListAuditEventsResponse> ListAuditEvents(RequestCall& call,
                                                    const v1::ListAuditEventsRequest& request);
Result<v1::SummarizeAuditEventsResponse> SummarizeAuditEvents(
    RequestCall& call, const v1::SummarizeAuditEventsRequest& request);
Result<v1::GetCallerResponse> GetCaller(RequestCall& call, const v1::GetCallerRequest& request);

// These send a stream of replies, which ends when they return.
absl::Status WatchAuditEvents(RequestCall& call, const v1::WatchAuditEventsRequest& request);
absl::Status ExportPerson(RequestCall& call, const v1::ExportPersonRequest& request);
absl::Status ImportPeople(RequestCall& call, const v1::ImportPeopleRequest& request);
absl::Status Backup(RequestCall& call, const v1::BackupRequest& request);

}  // namespace lintel::rpc
