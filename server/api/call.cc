#include "server/api/call.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/access/confinement.h"
#include "core/access/tokens.h"
#include "lintel/v1/resources.pb.h"
#include "server/api/call_errors.h"
#include "server/runtime/log.h"

namespace lintel {
namespace {

// Limits on a request apart from its images. Once parsed, a million empty labels take twenty times
// their bytes, so only the importers' lane, which parses few requests at a time, takes long lists.
constexpr size_t kMaxTextBytes = size_t{64} << 10;
constexpr size_t kMaxListBytes = size_t{16} << 20;

WorkerPool::Priority PriorityOf(Lane lane) {
  return lane == Lane::kDoor ? FairQueue::kUrgent : FairQueue::kNormal;
}

absl::StatusOr<std::string_view> BearerToken(std::string_view header) {
  const std::string scheme = "Bearer ";
  if (absl::StartsWithIgnoreCase({header.data(), header.size()}, scheme))
    return header.substr(scheme.size());
  return Error(absl::StatusCode::kUnauthenticated, "TOKEN_MISSING",
               "Send the header \"authorization: Bearer <token>\". The first token is in "
               "admin.token in the server's data folder.");
}

}  // namespace

Call::Call(Runtime& runtime, const google::protobuf::MethodDescriptor& method, const Policy& policy,
           Transport& transport)
    : method_(method),
      policy_(policy),
      runtime_(runtime),
      transport_(transport),
      deadline_(transport.Deadline()) {}

void Call::Start() {
  if (const absl::Status status = Admit(); !status.ok()) return End(status);
  if (!UploadsImages()) return Read();
  if (!runtime_.uploads.Add(shared_from_this())) End(Overloaded());
}

bool Call::UploadsImages() const {
  return !method_.client_streaming() &&
         (policy_.lane == Lane::kDoor || policy_.lane == Lane::kBulk);
}

void Call::BeginUpload() {
  const std::scoped_lock lock(end_mutex_);
  if (ended_) return;
  received_before_ = transport_.BytesReceived();
  transport_.Read();
}

uint64_t Call::UploadedBytes() {
  const std::scoped_lock lock(end_mutex_);
  if (ended_ || !received_before_) return 0;
  return std::max(transport_.BytesReceived(), *received_before_) - *received_before_;
}

bool Call::EndUpload() { return token_ && UploadsImages() && runtime_.uploads.Remove(*this); }

void Call::OnCancel() {
  cancelled_ = true;
  // A call that still waits for its upload turn ends here. Any other has a read or a step under
  // way, which will end it.
  if (EndUpload()) End(CheckWanted());
}

absl::Status Call::Authorize(std::string_view secret) {
  RETURN_IF_ERROR(engine().CheckServing());
  const std::shared_ptr<const State> state = engine().state();
  ASSIGN_OR_RETURN(token_, FindToken(*state, secret));
  RETURN_IF_ERROR(state->CheckToken(token_->number, engine().Now()));
  if (token_->role != Role::kAdmin && std::ranges::count(policy_.roles, token_->role) == 0) {
    return PermissionDenied(
        "ROLE_FORBIDDEN",
        fmt::format("The token \"{}\" has {}, which may not call {}. Use a token of another role.",
                    token_->name, v1::Role_Name(static_cast<v1::Role>(token_->role)),
                    method_.name()));
  }
  if (policy_.scope == Scope::kWholeServer && !token_->gallery_ids.empty()) {
    return PermissionDenied("GALLERY_FORBIDDEN",
                            fmt::format("{} concerns the whole server. Use a token that is not "
                                        "bound to galleries.",
                                        method_.name()));
  }
  if (policy_.scope == Scope::kWithinReach) return absl::OkStatus();
  return CheckNotConfined(token_.get(), "call " + method_.name());
}

absl::Status Call::Admit() {
  ASSIGN_OR_RETURN(const std::string_view secret, BearerToken(transport_.Authorization()));
  RETURN_IF_ERROR(Authorize(secret));
  transport_.OnAuthorized(secret);
  const Lane lane = policy_.lane;
  if (lane != Lane::kInline && !runtime_.PoolOf(lane).HasRoom(PriorityOf(lane), token_->number))
    return Overloaded();
  if (method_.server_streaming()) return runtime_.streams.Add(shared_from_this());
  return lane == Lane::kDoor ? ChargeSearch() : absl::OkStatus();
}

absl::Status Call::ChargeSearch() {
  if (token_->role != Role::kDoor ||
      runtime_.search_rates.Allow(token_->number, token_->searches_per_minute,
                                  std::chrono::steady_clock::now())) {
    return absl::OkStatus();
  }
  return ResourceExhausted("RATE_LIMITED",
                           fmt::format("The door \"{}\" may search {} times a minute. Wait, send "
                                       "video through IdentifyStream, or give it a token with a "
                                       "higher searches_per_minute.",
                                       token_->name, token_->searches_per_minute));
}

absl::Status Call::Parse(const Incoming& incoming, Message& request) const {
  return incoming.parse(request, policy_.lane == Lane::kImporter ? kMaxListBytes : kMaxTextBytes);
}

absl::Status Call::CheckGallery(Message& request) const {
  // The field is found by its name, so that no new RPC can forget the check.
  const auto* field = request.GetDescriptor()->FindFieldByName("gallery_id");
  if (field == nullptr) return absl::OkStatus();
  const auto& reflection = *request.GetReflection();
  if (!reflection.HasField(request, field)) reflection.SetString(&request, field, kDefaultGallery);
  return CheckReach(*token_, reflection.GetString(request, field));
}

absl::Status Call::CheckWanted() const {
  if (std::chrono::system_clock::now() >= deadline_) {
    return Error(absl::StatusCode::kDeadlineExceeded, "DEADLINE_PASSED",
                 "The deadline passed while the call waited. Allow it more time.");
  }
  if (cancelled_ || ended_) return CallerGone();
  return absl::OkStatus();
}

void Call::Then(Lane lane, size_t bytes, Step step, bool continuation) {
  if (lane == Lane::kInline) return Run(step);
  Submit(lane,
         {.priority = PriorityOf(lane),
          .bytes = bytes,
          .continuation = continuation,
          .owner = token_->number},
         std::move(step));
}

void Call::ThenRefit(RecordNumber gallery, Step step) {
  Submit(Lane::kRefit, {.owner = gallery}, std::move(step));
}

void Call::Submit(Lane lane, WorkerPool::Job job, Step step) {
  const bool on_workers = &runtime_.PoolOf(lane) == &runtime_.workers;
  job.run = [self = shared_from_this(), step = std::move(step), on_workers,
             queued = std::chrono::steady_clock::now()] {
    if (on_workers) self->metrics().TimeStage("queue", std::chrono::steady_clock::now() - queued);
    self->Run(step);
  };
  job.displaced = [self = shared_from_this()] { self->End(Overloaded()); };
  if (!runtime_.PoolOf(lane).Submit(std::move(job))) End(Overloaded());
}

void Call::Run(const Step& step) {
  absl::Status status = CheckWanted();
  // The token is checked again at each step, since it may have been revoked while the call waited.
  if (status.ok()) status = engine().CheckServing();
  if (status.ok()) status = engine().state()->CheckToken(token_->number, engine().Now());
  try {
    if (status.ok()) status = step();
  } catch (const std::exception& error) {
    status = Error(absl::StatusCode::kInternal, "INTERNAL",
                   fmt::format("The server failed: {}. Please report this.", error.what()));
  }
  if (!status.ok()) End(status);
}

void Call::Read() {
  const std::scoped_lock lock(end_mutex_);
  if (!ended_) transport_.Read();
}

bool Call::Write(const Message& message) {
  const std::scoped_lock lock(end_mutex_);
  if (ended_) return false;
  transport_.Write(message);
  return true;
}

void Call::Cancel() {
  const std::scoped_lock lock(end_mutex_);
  if (!ended_) transport_.Cancel();
}

void Call::End(const absl::Status& status, const Message* reply) {
  // The transport may let go of the call, on another thread, before this returns.
  const std::shared_ptr<Call> self = shared_from_this();
  const std::scoped_lock lock(end_mutex_);
  if (ended_.exchange(true)) return;
  Report(status);
  transport_.Finish(status, reply);
}

void Call::Report(const absl::Status& status) {
  const std::string reason = ReasonOf(status);
  metrics().CountCall(method_.name(), status.code(), std::chrono::steady_clock::now() - start_);
  if (absl::IsPermissionDenied(status) ||
      (absl::IsUnauthenticated(status) && reason != "TOKEN_MISSING")) {
    runtime_.refused_tokens.Record(engine(), token_ ? token_->number : 0, status, method_.name(),
                                   transport_.Peer());
  }
  // Only the messages of the server's own faults are logged: the others may quote a person's id.
  const bool our_fault =
      absl::IsInternal(status) || absl::IsDataLoss(status) ||
      (reason.starts_with("STORE_") && reason != "STORE_BUSY" && reason != "STORE_GONE") ||
      reason == "DISK_FULL";
  Log(our_fault ? LogLevel::kError : LogLevel::kDebug,
      our_fault ? std::string(status.message()) : "A call ended.",
      {{"rpc", method_.name()},
       {"code", absl::StatusCodeToString(status.code())},
       {"reason", reason},
       {"token", token_ ? token_->name : ""}});
}

void Call::OnClosed() {
  if (method_.server_streaming()) runtime_.streams.Remove(shared_from_this());
}

}  // namespace lintel
