#include "server/grpc/tokenless.h"

#include <grpc/grpc.h>

#include <algorithm>
#include <map>

namespace lintel {
namespace {

constexpr size_t kMaxTokenlessRequestBytes = size_t{4} << 10;
constexpr size_t kMaxUploads = 256;
constexpr uint64_t kUploadBudgetBytes = uint64_t{16} << 20;
// Between two checks, a link of 10 Gbit/s can overshoot the budget by 6 MB.
constexpr std::chrono::milliseconds kBudgetCheckInterval(5);

class UnknownCall final : public TokenlessCall {
 public:
  explicit UnknownCall(const TokenlessContext& context) : TokenlessCall(context) {
    Fail(Error(absl::StatusCode::kUnimplemented, "UNKNOWN_METHOD",
               "This server has no such method. Check its name, and the server's version."));
  }
};

}  // namespace

TokenlessUploads::TokenlessUploads()
    : enforcer_([this](const std::stop_token& stop) { EnforceBudget(stop); }) {}

void TokenlessUploads::Begin(grpc_call* call, const Connections::Call& on_connection) {
  std::unique_lock lock(mutex_);
  uploads_.push_back({call, &on_connection, on_connection.BytesReceived()});
  if (uploads_.size() == 1) begun_.notify_one();
  if (uploads_.size() <= kMaxUploads) return;
  std::list<Upload> oldest;
  oldest.splice(oldest.end(), uploads_, uploads_.begin());
  Cancel(oldest, lock);
}

void TokenlessUploads::End(const grpc_call* call) {
  const std::scoped_lock lock(mutex_);
  uploads_.remove_if([call](const Upload& upload) { return upload.call == call; });
}

void TokenlessUploads::EnforceBudget(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (begun_.wait(lock, stop, [this] { return !uploads_.empty(); }) && !stop.stop_requested()) {
    if (const std::list<Upload> excess = TakeOverBudget(); !excess.empty()) {
      Cancel(excess, lock);
    } else {
      begun_.wait_for(lock, stop, kBudgetCheckInterval, [] { return false; });
    }
  }
}

std::list<TokenlessUploads::Upload> TokenlessUploads::TakeOverBudget() {
  // What each connection has received since its oldest upload began.
  std::map<Peer, uint64_t> received;
  uint64_t total = 0;
  for (const Upload& upload : uploads_) {
    const auto [entry, oldest] = received.try_emplace(upload.on_connection->peer());
    if (!oldest) continue;
    const uint64_t bytes = upload.on_connection->BytesReceived();
    entry->second = bytes - std::min(bytes, upload.bytes_before);
    total += entry->second;
  }
  std::list<Upload> excess;
  if (total <= kUploadBudgetBytes) return excess;
  const Peer& largest =
      std::ranges::max_element(received, {}, [](const auto& entry) { return entry.second; })->first;
  for (auto next = uploads_.begin(); next != uploads_.end();) {
    const auto upload = next++;
    if (upload->on_connection->peer() == largest) excess.splice(excess.end(), uploads_, upload);
  }
  return excess;
}

void TokenlessUploads::Cancel(const std::list<Upload>& uploads,
                              std::unique_lock<std::mutex>& lock) {
  // The references keep the calls from being freed while the lock is released.
  for (const Upload& upload : uploads) grpc_call_ref(upload.call);
  lock.unlock();
  for (const Upload& upload : uploads) {
    grpc_call_cancel_with_status(upload.call, GRPC_STATUS_RESOURCE_EXHAUSTED,
                                 "Too much is being sent to health and reflection. Try again, "
                                 "with a request of at most 4 KiB.",
                                 nullptr);
    grpc_call_unref(upload.call);
  }
  lock.lock();
}

TokenlessCall::TokenlessCall(const TokenlessContext& context)
    : context_(context), on_connection_(context.connections, PeerOf(context.grpc)) {}

void TokenlessCall::Read(Message& request) {
  if (request_ == nullptr) context_.uploads.Begin(context_.grpc.c_call(), on_connection_);
  request_ = &request;
  StartRead(&incoming_);
}

void TokenlessCall::OnReadDone(bool ok) {
  if (!ok) {
    context_.uploads.End(context_.grpc.c_call());
    return OnLastRequest();
  }
  absl::Status status = Inflate(incoming_, kMaxTokenlessRequestBytes);
  if (status.ok()) status = ParseProtobuf(incoming_, *request_, kMaxTokenlessRequestBytes);
  incoming_.Clear();
  status.ok() ? OnRequest() : Fail(status);
}

const grpc::ByteBuffer* TokenlessCall::BufferReply(const Message& reply) {
  Serialize(reply).Swap(&outgoing_);
  return &outgoing_;
}

void TokenlessCall::OnDone() {
  context_.uploads.End(context_.grpc.c_call());
  delete this;
}

RawReactor* StartUnknownCall(const TokenlessContext& context) { return new UnknownCall(context); }

}  // namespace lintel
