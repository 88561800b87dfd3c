#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "server/runtime.h"

namespace lintel {

using Message = google::protobuf::Message;

// Who may call an RPC, and where it starts.
struct Policy {
  std::vector<Role> roles;  // Besides admin.
  Lane lane = Lane::kInline;
  bool spans_galleries = false;  // Closed to tokens that are bound to some.
};

// One RPC from arrival to status: the one wrapper for authentication, limits, errors and metrics.
//
// Every RPC is served as a stream of raw messages, which looks the same on the wire. gRPC would
// buffer a unary call's whole image before we saw its token; this way a call that is refused, for
// its token or for a full queue, is refused before it is read.
class Call : public grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>,
             public std::enable_shared_from_this<Call> {
 public:
  Call(Runtime& runtime, const google::protobuf::MethodDescriptor& method, const Policy& policy,
       grpc::CallbackServerContext& context);

  // From here the call owns itself, until gRPC and all its steps are done with it.
  void Start();

  // Runs `step` in a lane, unless the caller has gone by then. If it fails or finds no room, the
  // call ends with that error. `bytes` is what it holds while it waits.
  using Step = std::function<absl::Status()>;
  void Then(Lane lane, size_t bytes, Step step, bool continuation = false);

  // Safe on any thread. All but the first are ignored.
  void End(const absl::Status& status, const Message* reply = nullptr);

  // Fails once the call has ended, been cancelled or passed its deadline.
  absl::Status CheckWanted() const;
  // Counts one search against a door's rate.
  absl::Status ChargeSearch();

  Runtime& runtime() const { return runtime_; }
  Engine& engine() const { return runtime_.engine; }
  Metrics& metrics() const { return runtime_.metrics; }
  const std::shared_ptr<const Token>& token() const { return token_; }

 protected:
  // These do nothing after End. One read and one write may be under way at a time.
  void Read();
  bool Write(const Message& message);
  void Cancel();

  // Parses what Read got. Returns its size.
  absl::StatusOr<size_t> Take(Message& request);
  // Fills in the default gallery, and checks that the token reaches each one that is named.
  absl::Status CheckGalleries(Message& request) const;

  const google::protobuf::MethodDescriptor& method_;
  const Policy& policy_;

 private:
  absl::Status Admit();
  void Run(const Step& step);
  void OnCancel() final;
  void OnDone() final;

  Runtime& runtime_;
  grpc::CallbackServerContext& context_;  // Gone once the call has ended.
  const std::chrono::system_clock::time_point deadline_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::shared_ptr<Call> self_;
  std::shared_ptr<const Token> token_;
  grpc::ByteBuffer incoming_, outgoing_;

  std::mutex end_mutex_;
  std::atomic<bool> ended_ = false;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace lintel
