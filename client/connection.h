#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <grpcpp/client_context.h>

#include <memory>

#include "client/options.h"
#include "lintel/v1/admin_service.grpc.pb.h"
#include "lintel/v1/face_service.grpc.pb.h"

namespace lintel::client {

// What every call shares: the channel, the token, the retry rule and the wording of failures.
// Internal to the library. Thread-safe.
class Connection {
 public:
  static absl::StatusOr<std::shared_ptr<const Connection>> Open(const Options& options);
  Connection(Options options, Transport transport, const std::shared_ptr<grpc::Channel>& channel);

  v1::FaceService::Stub& faces() const { return *faces_; }
  v1::AdminService::Stub& admin() const { return *admin_; }
  absl::Duration timeout() const { return options_.timeout; }

  void Authorize(grpc::ClientContext& context) const;

  // A finished call's status, with the server's reason, or with advice if it cannot be reached.
  absl::Status ToStatus(const grpc::Status& status, const grpc::ClientContext& context) const;
  absl::Status TimeoutError() const;

  // Repeats `attempt`, with exponential backoff, while it is UNAVAILABLE. `repeatable` is read
  // after each attempt, so that an attempt can clear it.
  absl::Status Retry(absl::FunctionRef<absl::Status()> attempt, const bool& repeatable) const;

  // Runs a blocking step of a stream. If that outlasts the timeout, cancels the stream and returns
  // false. gRPC's own deadline would bound the whole stream.
  bool RunWithTimeout(grpc::ClientContext& context, absl::FunctionRef<void()> step) const;

 private:
  Options options_;
  Transport transport_;
  std::unique_ptr<v1::FaceService::Stub> faces_;
  std::unique_ptr<v1::AdminService::Stub> admin_;
};

}  // namespace lintel::client
