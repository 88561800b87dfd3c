#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "lintel/v1/admin_service.pb.h"
#include "lintel/v1/face_service.pb.h"

// Without their folder, which is lintel/client in other projects.
#include "options.h"
#include "status.h"

namespace lintel::client {

class Connection;

// One IdentifyStream call. Send a camera's newest frame whenever the last one is answered. After
// an error the stream is over: open another. For one thread at a time.
class FrameStream {
 public:
  FrameStream(FrameStream&&) noexcept;
  FrameStream& operator=(FrameStream&&) noexcept;
  ~FrameStream();

  // Waits for the frame's reply.
  absl::StatusOr<v1::IdentifyStreamResponse> Send(const v1::IdentifyStreamRequest& frame);

  // Ends the stream in good order, which the destructor does not wait for. If that ends an
  // approach that was not decided yet, returns the decision.
  absl::StatusOr<std::optional<v1::IdentifyStreamResponse>> Close();

 private:
  friend class Client;
  class Call;
  explicit FrameStream(std::shared_ptr<const Connection> connection);

  std::unique_ptr<Call> call_;
};

// Calls a Lintel server; the .proto files describe each RPC. Thread-safe, and copies share one
// connection.
//
// Every call has a deadline, and is retried while it is UNAVAILABLE. That is safe because a write
// gets a request_id unless it has one. CreateToken has none, so it is never retried. A refusal at
// the door is a successful reply: open only on DECISION_MATCH.
class Client {
 public:
  // Takes each message of a stream. An error ends the call, which returns it.
  template <typename Response>
  using Receiver = std::function<absl::Status(const Response&)>;

  // Checks the options and reads the TLS files. The first call connects.
  static absl::StatusOr<Client> Create(const Options& options);

  absl::StatusOr<v1::EnrollResponse> Enroll(v1::EnrollRequest request) const;
  absl::StatusOr<v1::CheckPhotoResponse> CheckPhoto(v1::CheckPhotoRequest request) const;
  absl::StatusOr<v1::ListRefusedFramesResponse> ListRefusedFrames(
      v1::ListRefusedFramesRequest request) const;
  absl::StatusOr<v1::GetRefusedFrameResponse> GetRefusedFrame(
      v1::GetRefusedFrameRequest request) const;
  absl::StatusOr<v1::AddGenericResponse> AddGeneric(v1::AddGenericRequest request) const;
  absl::StatusOr<v1::IdentifyResponse> Identify(v1::IdentifyRequest request) const;
  absl::StatusOr<v1::VerifyResponse> Verify(v1::VerifyRequest request) const;
  absl::StatusOr<v1::CreatePersonResponse> CreatePerson(v1::CreatePersonRequest request) const;
  absl::StatusOr<v1::GetPersonResponse> GetPerson(v1::GetPersonRequest request) const;
  absl::StatusOr<v1::ListPeopleResponse> ListPeople(v1::ListPeopleRequest request) const;
  absl::StatusOr<v1::UpdatePersonResponse> UpdatePerson(v1::UpdatePersonRequest request) const;
  absl::StatusOr<v1::SuspendPersonResponse> SuspendPerson(v1::SuspendPersonRequest request) const;
  absl::StatusOr<v1::ResumePersonResponse> ResumePerson(v1::ResumePersonRequest request) const;
  absl::StatusOr<v1::DeletePhotoResponse> DeletePhoto(v1::DeletePhotoRequest request) const;
  absl::StatusOr<v1::DeletePersonResponse> DeletePerson(v1::DeletePersonRequest request) const;
  absl::StatusOr<v1::ListGenericSubjectsResponse> ListGenericSubjects(
      v1::ListGenericSubjectsRequest request) const;
  absl::StatusOr<v1::DeleteGenericSubjectResponse> DeleteGenericSubject(
      v1::DeleteGenericSubjectRequest request) const;

  absl::StatusOr<v1::CreateGalleryResponse> CreateGallery(v1::CreateGalleryRequest request) const;
  absl::StatusOr<v1::GetGalleryResponse> GetGallery(v1::GetGalleryRequest request) const;
  absl::StatusOr<v1::ListGalleriesResponse> ListGalleries(v1::ListGalleriesRequest request) const;
  absl::StatusOr<v1::UpdateGalleryResponse> UpdateGallery(v1::UpdateGalleryRequest request) const;
  absl::StatusOr<v1::DeleteGalleryResponse> DeleteGallery(v1::DeleteGalleryRequest request) const;
  absl::StatusOr<v1::UpgradeGalleryResponse> UpgradeGallery(
      v1::UpgradeGalleryRequest request) const;
  absl::StatusOr<v1::CreateTokenResponse> CreateToken(v1::CreateTokenRequest request) const;
  absl::StatusOr<v1::ListTokensResponse> ListTokens(v1::ListTokensRequest request) const;
  absl::StatusOr<v1::RevokeTokenResponse> RevokeToken(v1::RevokeTokenRequest request) const;
  absl::StatusOr<v1::ListDoorsResponse> ListDoors(v1::ListDoorsRequest request) const;
  absl::StatusOr<v1::UpdateDoorsResponse> UpdateDoors(v1::UpdateDoorsRequest request) const;
  absl::StatusOr<v1::ListAuditEventsResponse> ListAuditEvents(
      v1::ListAuditEventsRequest request) const;
  absl::StatusOr<v1::SummarizeAuditEventsResponse> SummarizeAuditEvents(
      v1::SummarizeAuditEventsRequest request) const;
  absl::StatusOr<v1::ReplayAuditEventsResponse> ReplayAuditEvents(
      v1::ReplayAuditEventsRequest request) const;
  absl::StatusOr<v1::ConfirmClockResponse> ConfirmClock(v1::ConfirmClockRequest request) const;
  absl::StatusOr<v1::ConfirmRestoreResponse> ConfirmRestore(
      v1::ConfirmRestoreRequest request) const;
  absl::StatusOr<v1::RotateKeyResponse> RotateKey(v1::RotateKeyRequest request) const;
  absl::StatusOr<v1::GetServerInfoResponse> GetServerInfo(v1::GetServerInfoRequest request) const;
  absl::StatusOr<v1::GetCallerResponse> GetCaller(v1::GetCallerRequest request) const;

  FrameStream IdentifyStream() const;

  // These are retried only until their first message.
  absl::Status ExportPerson(const v1::ExportPersonRequest& request,
                            const Receiver<v1::ExportPersonResponse>& receive) const;
  absl::Status ReadSheet(const v1::ReadSheetRequest& request,
                         const Receiver<v1::ReadSheetResponse>& receive) const;
  absl::Status ImportPeople(const v1::ImportPeopleRequest& request,
                            const Receiver<v1::ImportPeopleResponse>& receive) const;
  absl::Status Backup(const v1::BackupRequest& request,
                      const Receiver<v1::BackupResponse>& receive) const;
  // Only the first message has a timeout. Returns CANCELLED once `stop` is requested.
  absl::Status WatchAuditEvents(const v1::WatchAuditEventsRequest& request,
                                const Receiver<v1::WatchAuditEventsResponse>& receive,
                                const std::stop_token& stop = {}) const;

 private:
  explicit Client(std::shared_ptr<const Connection> connection);

  std::shared_ptr<const Connection> connection_;
};

}  // namespace lintel::client
