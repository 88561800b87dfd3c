#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "server/api/call.h"

namespace lintel {

// A call with one request, and one reply or a stream of them.
class RequestCall final : public Call {
 public:
  // Runs in the policy's lane. Unless it fails, it or a step that it starts must end the call.
  using Handler = std::function<absl::Status(RequestCall&, std::shared_ptr<const Message>)>;

  RequestCall(Runtime& runtime, const google::protobuf::MethodDescriptor& method,
              const Policy& policy, Transport& transport, const Handler& handler)
      : Call(runtime, method, policy, transport), handler_(handler) {}

  // Ends the call with a reply.
  absl::Status Reply(const Message& reply);

  // Sends one of a stream's replies, and waits until the client has room for it.
  absl::Status Send(const Message& reply);

  // The token and any request_id, by which the engine recognises a retry.
  Caller CallerOf(const Message& request) const;

  size_t request_bytes() const { return request_bytes_; }

  void OnRequest(std::optional<Incoming> incoming) override;
  void OnReplySent(bool ok) override;

 private:
  // Parses the request, and catches up first if it names a min_revision that is not here yet.
  absl::Status Dispatch(const Incoming& incoming);
  absl::Status Handle(const std::shared_ptr<const Message>& request);

  const Handler& handler_;
  size_t request_bytes_ = 0;
  std::mutex write_mutex_;
  std::condition_variable write_done_;
  std::optional<bool> write_succeeded_;
};

}  // namespace lintel
