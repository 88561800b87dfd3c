#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "server/grpc/messages.h"
#include "server/net/connections.h"

namespace lintel {

// Bounds what health and reflection, which anybody may call, hold of the transport's memory.
//
// gRPC buffers a message whole, whatever length it claims, and tells nobody how far it has got. So
// this class asks the kernel how much each connection has received while such a call could still
// be uploading, and past a budget cancels those calls. A connection's other calls go on.
// Thread-safe.
class TokenlessUploads {
 public:
  TokenlessUploads();

  void Begin(grpc_call* call, const Connections::Call& on_connection);
  // The client can send no more. Ending twice does no harm.
  void End(const grpc_call* call);

 private:
  struct Upload {
    grpc_call* call;
    const Connections::Call* on_connection;
    uint64_t bytes_before;
  };

  void EnforceBudget(const std::stop_token& stop);
  // If all uploads together are past the budget, removes and returns the uploads of the connection
  // that has received most.
  std::list<Upload> TakeOverBudget();
  // Releases the lock while it calls gRPC.
  static void Cancel(const std::list<Upload>& uploads, std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable_any begun_;
  std::list<Upload> uploads_;  // Oldest first.
  std::jthread enforcer_;
};

// What a call that needs no token is given.
struct TokenlessContext {
  grpc::CallbackServerContext& grpc;
  Connections& connections;
  TokenlessUploads& uploads;
};

// The base class of calls that need no token. It deletes itself when gRPC is done with it.
class TokenlessCall : public RawReactor {
 public:
  explicit TokenlessCall(const TokenlessContext& context);

 protected:
  // Leads to OnRequest, to OnLastRequest, or for bad bytes to Fail.
  void Read(Message& request);
  virtual void OnRequest() {}
  virtual void OnLastRequest() {}

  // Serialises the reply into a buffer that lasts until the next one.
  const grpc::ByteBuffer* BufferReply(const Message& reply);
  void Fail(const absl::Status& status) { Finish(ToGrpcStatus(status, context_.grpc)); }
  void OnDone() override;

 private:
  void OnReadDone(bool ok) final;

  const TokenlessContext context_;
  const Connections::Call on_connection_;
  Message* request_ = nullptr;
  grpc::ByteBuffer incoming_, outgoing_;
};

// Answers UNIMPLEMENTED, and reads nothing.
RawReactor* StartUnknownCall(const TokenlessContext& context);

}  // namespace lintel
