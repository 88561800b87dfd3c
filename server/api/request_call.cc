#include "server/api/request_call.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

namespace lintel {
namespace {

// How long a client may leave a stream's reply untaken. Without a limit, a stalled backup would
// hold up erasure for ever.
constexpr std::chrono::seconds kMaxStall(30);

}  // namespace

void RequestCall::OnRequest(std::optional<Incoming> incoming) {
  // The upload turn is kept until the request has been parsed, since parsing copies the image.
  const absl::Cleanup end_upload = [this] { EndUpload(); };
  if (!incoming) {
    absl::Status status = CheckWanted();
    status.Update(
        InvalidArgument("MALFORMED_REQUEST", "No request came. Send one of up to 33 MiB."));
    return End(status);
  }
  request_bytes_ = incoming->bytes;
  // A long list is parsed in its own lane, and queues as bytes, which take far less memory.
  Then(policy_.lane == Lane::kImporter ? Lane::kImporter : Lane::kInline, request_bytes_,
       [this, incoming = *std::move(incoming)] { return Dispatch(incoming); });
}

absl::Status RequestCall::Dispatch(const Incoming& incoming) {
  const std::shared_ptr<Message> request(google::protobuf::MessageFactory::generated_factory()
                                             ->GetPrototype(method_.input_type())
                                             ->New());
  RETURN_IF_ERROR(Parse(incoming, *request));
  RETURN_IF_ERROR(CheckGallery(*request));
  if (policy_.lane == Lane::kImporter) return handler_(*this, request);
  const auto* field = request->GetDescriptor()->FindFieldByName("min_revision");
  const int64_t wanted = field != nullptr ? request->GetReflection()->GetInt64(*request, field) : 0;
  if (wanted <= engine().state()->head.revision) return Handle(request);
  Then(Lane::kCatchUp, request_bytes_, [this, request, wanted] {
    // An earlier call in this lane may have caught up already.
    if (wanted > engine().state()->head.revision) RETURN_IF_ERROR(engine().CatchUp());
    const int64_t revision = engine().state()->head.revision;
    if (wanted <= revision) return Handle(request);
    return Error(
        absl::StatusCode::kOutOfRange, "REVISION_UNKNOWN",
        fmt::format("min_revision is {}, but the store is at {}. Pass the revision from one "
                    "of this site's replies.",
                    wanted, revision));
  });
  return absl::OkStatus();
}

absl::Status RequestCall::Handle(const std::shared_ptr<const Message>& request) {
  Then(policy_.lane, request_bytes_, [this, request] {
    // The timer also covers the wait for the store's lock, and the model's update.
    std::optional<StageTimer> timer;
    if (policy_.lane == Lane::kWriter) timer.emplace(metrics(), "commit");
    return handler_(*this, request);
  });
  return absl::OkStatus();
}

absl::Status RequestCall::Reply(const Message& reply) {
  End(absl::OkStatus(), &reply);
  return absl::OkStatus();
}

absl::Status RequestCall::Send(const Message& reply) {
  std::unique_lock lock(write_mutex_);
  write_succeeded_.reset();
  if (Write(reply) &&
      write_done_.wait_for(lock, kMaxStall, [&] { return write_succeeded_.has_value(); }) &&
      *write_succeeded_) {
    return absl::OkStatus();
  }
  Cancel();
  return Error(absl::StatusCode::kCancelled, "CANCELLED", "The caller has stopped reading.");
}

void RequestCall::OnReplySent(bool ok) {
  const std::scoped_lock lock(write_mutex_);
  write_succeeded_ = ok;
  write_done_.notify_one();
}

Caller RequestCall::CallerOf(const Message& request) const {
  Caller caller{.token = token()->number};
  if (const auto* field = request.GetDescriptor()->FindFieldByName("request_id")) {
    caller.request_id = request.GetReflection()->GetString(request, field);
  }
  if (caller.request_id.empty()) return caller;
  std::string bytes;
  {
    // Deterministic, because a retry may send its labels in another order.
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);
    request.SerializeToCodedStream(&coded);
  }
  caller.request_content = AsBytes(KeyedHash({}, {method_.name(), bytes}));
  return caller;
}

}  // namespace lintel
