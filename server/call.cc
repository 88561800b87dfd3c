#include "server/call.h"

#include <fmt/core.h>
#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <strings.h>

#include <algorithm>

#include "core/engine/tokens.h"
#include "lintel/v1/resources.pb.h"
#include "server/log.h"

namespace lintel {
namespace {

WorkerPool::Priority PriorityOf(Lane lane) {
  return lane == Lane::kDoor ? WorkerPool::kUrgent : WorkerPool::kNormal;
}

absl::StatusOr<std::string_view> BearerToken(const grpc::CallbackServerContext& context) {
  constexpr std::string_view kScheme = "Bearer ";
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end() || header->second.size() < kScheme.size() ||
      strncasecmp(header->second.data(), kScheme.data(), kScheme.size()) != 0) {
    return Error(absl::StatusCode::kUnauthenticated, "TOKEN_MISSING",
                 "Send the metadata \"authorization: Bearer <token>\". The first token is in "
                 "admin.token in the server's data folder.");
  }
  return std::string_view(header->second.data(), header->second.size()).substr(kScheme.size());
}

// Parsed, a million empty labels take twenty times their bytes. So all but images must be small.
bool IsMostlyImages(grpc::ByteBuffer& bytes, const google::protobuf::Descriptor& type) {
  using google::protobuf::internal::WireFormatLite;
  constexpr int kMaxOtherBytes = 64 << 10;
  grpc::ProtoBufferReader reader(&bytes);
  google::protobuf::io::CodedInputStream in(&reader);
  int image_bytes = 0;
  while (const uint32_t tag = in.ReadTag()) {
    const auto* field = type.FindFieldByNumber(WireFormatLite::GetTagFieldNumber(tag));
    const int start = in.CurrentPosition();
    if (!WireFormatLite::SkipField(&in, tag)) return bytes.Length() <= kMaxOtherBytes;
    const bool is_image =
        field != nullptr && field->type() == field->TYPE_BYTES &&
        WireFormatLite::GetTagWireType(tag) == WireFormatLite::WIRETYPE_LENGTH_DELIMITED;
    if (is_image) image_bytes += in.CurrentPosition() - start;
    if (in.CurrentPosition() - image_bytes > kMaxOtherBytes) return false;
  }
  return true;
}

grpc::ByteBuffer Serialize(const Message& message) {
  const grpc::Slice slice(message.SerializeAsString());
  return {&slice, 1};
}

}  // namespace

Call::Call(Runtime& runtime, const google::protobuf::MethodDescriptor& method, const Policy& policy,
           grpc::CallbackServerContext& context)
    : method_(method),
      policy_(policy),
      runtime_(runtime),
      context_(context),
      deadline_(context.deadline()) {}

void Call::Start() {
  self_ = shared_from_this();
  if (const absl::Status status = Admit(); !status.ok()) return End(status);
  Read();
}

absl::Status Call::Admit() {
  ASSIGN_OR_RETURN(const std::string_view secret, BearerToken(context_));
  RETURN_IF_ERROR(engine().CheckFresh());
  ASSIGN_OR_RETURN(token_, Authenticate(*engine().state(), secret));
  if (token_->role != Role::kAdmin && std::ranges::count(policy_.roles, token_->role) == 0) {
    return PermissionDenied(
        "ROLE_FORBIDDEN",
        fmt::format("The token \"{}\" has {}, which may not call {}. Use a token of another role.",
                    token_->name, v1::Role_Name(static_cast<v1::Role>(token_->role)),
                    method_.name()));
  }
  if (policy_.spans_galleries && !token_->gallery_ids.empty()) {
    return PermissionDenied("GALLERY_FORBIDDEN",
                            fmt::format("{} concerns the whole server. Use a token that is not "
                                        "bound to galleries.",
                                        method_.name()));
  }
  const Lane lane = policy_.lane;
  if (lane != Lane::kInline && !runtime_.PoolOf(lane).HasRoom(PriorityOf(lane)))
    return Overloaded();
  if (method_.server_streaming()) return runtime_.streams.Add(self_);
  return lane == Lane::kDoor ? ChargeSearch() : absl::OkStatus();
}

absl::Status Call::ChargeSearch() {
  if (token_->role != Role::kDoor ||
      runtime_.rate_limiter.Allow(token_->number, token_->searches_per_minute,
                                  std::chrono::steady_clock::now())) {
    return absl::OkStatus();
  }
  return ResourceExhausted("RATE_LIMITED",
                           fmt::format("The door \"{}\" may search {} times a minute. Wait, send "
                                       "video through IdentifyStream, or give it a token with a "
                                       "higher searches_per_minute.",
                                       token_->name, token_->searches_per_minute));
}

absl::StatusOr<size_t> Call::Take(Message& request) {
  const size_t size = incoming_.Length();
  if (!IsMostlyImages(incoming_, *request.GetDescriptor())) {
    return InvalidArgument("MALFORMED_REQUEST",
                           "Apart from its images, a request has at most 64 KiB. Send fewer or "
                           "shorter fields.");
  }
  if (!grpc::SerializationTraits<Message>::Deserialize(&incoming_, &request).ok()) {
    return InvalidArgument("MALFORMED_REQUEST",
                           fmt::format("The bytes are not a {}. Check that all text is UTF-8, and "
                                       "that the client was built from this server's protos.",
                                       request.GetTypeName()));
  }
  return size;
}

absl::Status Call::CheckGalleries(Message& request) const {
  // By name, so that no new RPC can forget it.
  for (const char* name : {"gallery_id", "other_gallery_id"}) {
    const auto* field = request.GetDescriptor()->FindFieldByName(name);
    if (field == nullptr) continue;
    const auto& reflection = *request.GetReflection();
    if (!reflection.HasField(request, field))
      reflection.SetString(&request, field, kDefaultGallery);
    RETURN_IF_ERROR(CheckReach(*token_, reflection.GetString(request, field)));
  }
  return absl::OkStatus();
}

absl::Status Call::CheckWanted() const {
  if (std::chrono::system_clock::now() >= deadline_) {
    return Error(absl::StatusCode::kDeadlineExceeded, "DEADLINE_PASSED",
                 "The deadline passed while the call waited. Allow it more time.");
  }
  if (cancelled_ || ended_) {
    return Error(absl::StatusCode::kCancelled, "CANCELLED", "The caller has gone.");
  }
  return absl::OkStatus();
}

void Call::Then(Lane lane, size_t bytes, Step step, bool continuation) {
  if (lane == Lane::kInline) return Run(step);
  const bool on_workers = &runtime_.PoolOf(lane) == &runtime_.workers;
  auto run = [self = shared_from_this(), step = std::move(step), on_workers,
              queued = std::chrono::steady_clock::now()] {
    if (on_workers) self->metrics().TimeStage("queue", std::chrono::steady_clock::now() - queued);
    self->Run(step);
  };
  if (!runtime_.PoolOf(lane).Submit({std::move(run), PriorityOf(lane), bytes, continuation})) {
    End(Overloaded());
  }
}

void Call::Run(const Step& step) {
  absl::Status status = CheckWanted();
  // Again, since a caller can send its token long before its request.
  if (status.ok()) status = engine().CheckFresh();
  if (status.ok()) status = engine().state()->CheckToken(token_->number);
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
  if (!ended_) StartRead(&incoming_);
}

bool Call::Write(const Message& message) {
  const std::scoped_lock lock(end_mutex_);
  if (ended_) return false;
  outgoing_ = Serialize(message);
  StartWrite(&outgoing_);
  return true;
}

void Call::Cancel() {
  const std::scoped_lock lock(end_mutex_);
  if (!ended_) context_.TryCancel();
}

void Call::End(const absl::Status& status, const Message* reply) {
  // OnDone may run on another thread before this returns.
  const std::shared_ptr<Call> self = shared_from_this();
  const std::scoped_lock lock(end_mutex_);
  if (ended_.exchange(true)) return;
  const std::string reason = ReasonOf(status);
  metrics().CountCall(method_.name(), status.code(), std::chrono::steady_clock::now() - start_);
  // Only these messages are sure to name nobody.
  const bool our_fault = absl::IsInternal(status) || absl::IsDataLoss(status) ||
                         reason == "STORE_IO_ERROR" || reason == "STORE_UNREACHABLE" ||
                         reason == "DISK_FULL";
  Log(our_fault ? LogLevel::kError : LogLevel::kDebug,
      our_fault ? std::string(status.message()) : "A call ended.",
      {{"rpc", method_.name()},
       {"code", absl::StatusCodeToString(status.code())},
       {"reason", reason},
       {"token", token_ ? token_->name : ""}});
  if (reply != nullptr) {
    outgoing_ = Serialize(*reply);
    return StartWriteAndFinish(&outgoing_, {}, grpc::Status::OK);
  }
  if (!reason.empty()) context_.AddTrailingMetadata("lintel-reason", reason);
  // Percent-encoded, a longer message could pass a client's limit on metadata.
  Finish({static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, 2000))});
}

void Call::OnCancel() { cancelled_ = true; }

void Call::OnDone() {
  const std::shared_ptr<Call> self = std::move(self_);
  if (method_.server_streaming()) runtime_.streams.Remove(self);
}

}  // namespace lintel
