#include "client/client.h"

#include <absl/random/random.h>
#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "client/connection.h"

namespace lintel::client {
namespace {

using Faces = v1::FaceService::Stub;
using Admin = v1::AdminService::Stub;

std::string NewRequestId() {
  absl::BitGen random;
  return absl::StrCat(absl::Hex(absl::Uniform<uint64_t>(random), absl::kZeroPad16),
                      absl::Hex(absl::Uniform<uint64_t>(random), absl::kZeroPad16));
}

// Makes a unary call, with one deadline and one request_id for all its attempts.
template <typename Stub, typename Request, typename Response>
absl::StatusOr<Response> Unary(const Connection& connection, Stub& stub,
                               grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                            Response*),
                               Request& request) {
  if constexpr (requires { request.request_id(); }) {
    if (request.request_id().empty()) request.set_request_id(NewRequestId());
  }
  const auto deadline = absl::ToChronoTime(absl::Now() + connection.timeout());
  Response response;
  absl::Status status = connection.Retry(
      [&] {
        grpc::ClientContext context;
        connection.Authorize(context);
        context.set_deadline(deadline);
        return connection.ToStatus((stub.*method)(&context, request, &response), context);
      },
      /*repeatable=*/!std::is_same_v<Request, v1::CreateTokenRequest>);
  if (!status.ok()) return status;
  return response;
}

// Passes each message of a server stream to `receive`. `open` starts the call, and is called again
// for a retry, which happens only before the first message.
template <typename Response, typename Open>
absl::Status ReadStream(const Connection& connection, Open open,
                        const Client::Receiver<Response>& receive,
                        const std::stop_token& stop = {}) {
  // A watch may wait any time for an event, so only its first message has a timeout.
  constexpr bool kMayIdle = std::is_same_v<Response, v1::WatchAuditEventsResponse>;
  bool nothing_received = true;
  const auto attempt = [&] {
    grpc::ClientContext context;
    connection.Authorize(context);
    const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
    std::unique_ptr<grpc::ClientReader<Response>> reader;
    Response message;
    bool more = true;
    const auto read = [&] {
      if (!reader) reader = open(&context);  // Blocks until there is a connection.
      more = reader->Read(&message);
    };
    absl::Status status;
    while (more && status.ok()) {
      if (kMayIdle && !nothing_received) {
        read();
      } else if (!connection.RunWithTimeout(context, read)) {
        status = connection.TimeoutError();
      }
      if (more && status.ok()) {
        nothing_received = false;
        status = receive(message);
      }
    }
    if (!status.ok()) context.TryCancel();
    status.Update(connection.ToStatus(reader->Finish(), context));
    return status;
  };
  return connection.Retry(attempt, nothing_received);
}

}  // namespace

class FrameStream::Call {
 public:
  explicit Call(std::shared_ptr<const Connection> connection) : connection_(std::move(connection)) {
    connection_->Authorize(context_);
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { context_.TryCancel(); }

  absl::StatusOr<v1::IdentifyStreamResponse> Send(const v1::IdentifyStreamRequest& frame) {
    v1::IdentifyStreamResponse reply;
    bool answered = false;
    RunStep([&] {
      if (!stream_) stream_ = connection_->faces().IdentifyStream(&context_);
      answered = stream_->Write(frame) && stream_->Read(&reply);
      if (!answered) Finish();
    });
    if (!outcome_) return reply;
    if (!outcome_->ok()) return *outcome_;
    return WithReason(absl::FailedPreconditionError("The stream is closed. Open another."),
                      "STREAM_CLOSED");
  }

  absl::StatusOr<std::optional<v1::IdentifyStreamResponse>> Close() {
    RunStep([&] {
      outcome_ = absl::OkStatus();
      if (!stream_) return;
      stream_->WritesDone();
      Finish();
    });
    if (!outcome_->ok()) return *outcome_;
    return std::exchange(final_reply_, std::nullopt);
  }

 private:
  // Does nothing once the stream is over.
  void RunStep(absl::FunctionRef<void()> step) {
    if (!outcome_ && !connection_->RunWithTimeout(context_, step))
      outcome_ = connection_->TimeoutError();
  }

  void Finish() {
    for (v1::IdentifyStreamResponse reply; stream_->Read(&reply);) final_reply_ = reply;
    outcome_ = connection_->ToStatus(stream_->Finish(), context_);
  }

  std::shared_ptr<const Connection> connection_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::IdentifyStreamRequest, v1::IdentifyStreamResponse>>
      stream_;
  std::optional<v1::IdentifyStreamResponse> final_reply_;  // Sent as the stream closed.
  std::optional<absl::Status> outcome_;                    // Set once the stream is over.
};

FrameStream::FrameStream(std::shared_ptr<const Connection> connection)
    : call_(std::make_unique<Call>(std::move(connection))) {}
FrameStream::FrameStream(FrameStream&&) noexcept = default;
FrameStream& FrameStream::operator=(FrameStream&&) noexcept = default;
FrameStream::~FrameStream() = default;

absl::StatusOr<v1::IdentifyStreamResponse> FrameStream::Send(
    const v1::IdentifyStreamRequest& frame) {
  return call_->Send(frame);
}

absl::StatusOr<std::optional<v1::IdentifyStreamResponse>> FrameStream::Close() {
  return call_->Close();
}

Client::Client(std::shared_ptr<const Connection> connection) : connection_(std::move(connection)) {}

absl::StatusOr<Client> Client::Create(const Options& options) {
  auto connection = Connection::Open(options);
  if (!connection.ok()) return connection.status();
  return Client(*std::move(connection));
}

absl::StatusOr<v1::EnrollResponse> Client::Enroll(v1::EnrollRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::Enroll, request);
}

absl::StatusOr<v1::CheckPhotoResponse> Client::CheckPhoto(v1::CheckPhotoRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::CheckPhoto, request);
}

absl::StatusOr<v1::ListRefusedFramesResponse> Client::ListRefusedFrames(
    v1::ListRefusedFramesRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::ListRefusedFrames, request);
}

absl::StatusOr<v1::GetRefusedFrameResponse> Client::GetRefusedFrame(
    v1::GetRefusedFrameRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::GetRefusedFrame, request);
}

absl::StatusOr<v1::AddGenericResponse> Client::AddGeneric(v1::AddGenericRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::AddGeneric, request);
}

absl::StatusOr<v1::IdentifyResponse> Client::Identify(v1::IdentifyRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::Identify, request);
}

absl::StatusOr<v1::VerifyResponse> Client::Verify(v1::VerifyRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::Verify, request);
}

absl::StatusOr<v1::CreatePersonResponse> Client::CreatePerson(
    v1::CreatePersonRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::CreatePerson, request);
}

absl::StatusOr<v1::GetPersonResponse> Client::GetPerson(v1::GetPersonRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::GetPerson, request);
}

absl::StatusOr<v1::ListPeopleResponse> Client::ListPeople(v1::ListPeopleRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::ListPeople, request);
}

absl::StatusOr<v1::UpdatePersonResponse> Client::UpdatePerson(
    v1::UpdatePersonRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::UpdatePerson, request);
}

absl::StatusOr<v1::SuspendPersonResponse> Client::SuspendPerson(
    v1::SuspendPersonRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::SuspendPerson, request);
}

absl::StatusOr<v1::ResumePersonResponse> Client::ResumePerson(
    v1::ResumePersonRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::ResumePerson, request);
}

absl::StatusOr<v1::DeletePhotoResponse> Client::DeletePhoto(v1::DeletePhotoRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::DeletePhoto, request);
}

absl::StatusOr<v1::DeletePersonResponse> Client::DeletePerson(
    v1::DeletePersonRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::DeletePerson, request);
}

absl::StatusOr<v1::ListGenericSubjectsResponse> Client::ListGenericSubjects(
    v1::ListGenericSubjectsRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::ListGenericSubjects, request);
}

absl::StatusOr<v1::DeleteGenericSubjectResponse> Client::DeleteGenericSubject(
    v1::DeleteGenericSubjectRequest request) const {
  return Unary(*connection_, connection_->faces(), &Faces::DeleteGenericSubject, request);
}

absl::StatusOr<v1::CreateGalleryResponse> Client::CreateGallery(
    v1::CreateGalleryRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::CreateGallery, request);
}

absl::StatusOr<v1::GetGalleryResponse> Client::GetGallery(v1::GetGalleryRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::GetGallery, request);
}

absl::StatusOr<v1::ListGalleriesResponse> Client::ListGalleries(
    v1::ListGalleriesRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::ListGalleries, request);
}

absl::StatusOr<v1::UpdateGalleryResponse> Client::UpdateGallery(
    v1::UpdateGalleryRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::UpdateGallery, request);
}

absl::StatusOr<v1::DeleteGalleryResponse> Client::DeleteGallery(
    v1::DeleteGalleryRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::DeleteGallery, request);
}

absl::StatusOr<v1::UpgradeGalleryResponse> Client::UpgradeGallery(
    v1::UpgradeGalleryRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::UpgradeGallery, request);
}

absl::StatusOr<v1::CreateTokenResponse> Client::CreateToken(v1::CreateTokenRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::CreateToken, request);
}

absl::StatusOr<v1::ListTokensResponse> Client::ListTokens(v1::ListTokensRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::ListTokens, request);
}

absl::StatusOr<v1::RevokeTokenResponse> Client::RevokeToken(v1::RevokeTokenRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::RevokeToken, request);
}

absl::StatusOr<v1::ListDoorsResponse> Client::ListDoors(v1::ListDoorsRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::ListDoors, request);
}

absl::StatusOr<v1::UpdateDoorsResponse> Client::UpdateDoors(v1::UpdateDoorsRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::UpdateDoors, request);
}

absl::StatusOr<v1::ListAuditEventsResponse> Client::ListAuditEvents(
    v1::ListAuditEventsRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::ListAuditEvents, request);
}

absl::StatusOr<v1::SummarizeAuditEventsResponse> Client::SummarizeAuditEvents(
    v1::SummarizeAuditEventsRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::SummarizeAuditEvents, request);
}

absl::StatusOr<v1::ReplayAuditEventsResponse> Client::ReplayAuditEvents(
    v1::ReplayAuditEventsRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::ReplayAuditEvents, request);
}

absl::StatusOr<v1::ConfirmClockResponse> Client::ConfirmClock(
    v1::ConfirmClockRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::ConfirmClock, request);
}

absl::StatusOr<v1::ConfirmRestoreResponse> Client::ConfirmRestore(
    v1::ConfirmRestoreRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::ConfirmRestore, request);
}

absl::StatusOr<v1::RotateKeyResponse> Client::RotateKey(v1::RotateKeyRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::RotateKey, request);
}

absl::StatusOr<v1::GetServerInfoResponse> Client::GetServerInfo(
    v1::GetServerInfoRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::GetServerInfo, request);
}

absl::StatusOr<v1::GetCallerResponse> Client::GetCaller(v1::GetCallerRequest request) const {
  return Unary(*connection_, connection_->admin(), &Admin::GetCaller, request);
}

FrameStream Client::IdentifyStream() const { return FrameStream(connection_); }

absl::Status Client::ExportPerson(const v1::ExportPersonRequest& request,
                                  const Receiver<v1::ExportPersonResponse>& receive) const {
  const auto open = [&](auto* call) { return connection_->faces().ExportPerson(call, request); };
  return ReadStream(*connection_, open, receive);
}

absl::Status Client::ReadSheet(const v1::ReadSheetRequest& request,
                               const Receiver<v1::ReadSheetResponse>& receive) const {
  const auto open = [&](auto* call) { return connection_->faces().ReadSheet(call, request); };
  return ReadStream(*connection_, open, receive);
}

absl::Status Client::ImportPeople(const v1::ImportPeopleRequest& request,
                                  const Receiver<v1::ImportPeopleResponse>& receive) const {
  const auto open = [&](auto* call) { return connection_->faces().ImportPeople(call, request); };
  return ReadStream(*connection_, open, receive);
}

absl::Status Client::Backup(const v1::BackupRequest& request,
                            const Receiver<v1::BackupResponse>& receive) const {
  const auto open = [&](auto* call) { return connection_->admin().Backup(call, request); };
  return ReadStream(*connection_, open, receive);
}

absl::Status Client::WatchAuditEvents(const v1::WatchAuditEventsRequest& request,
                                      const Receiver<v1::WatchAuditEventsResponse>& receive,
                                      const std::stop_token& stop) const {
  const auto open = [&](auto* call) {
    return connection_->admin().WatchAuditEvents(call, request);
  };
  return ReadStream(*connection_, open, receive, stop);
}

}  // namespace lintel::client
