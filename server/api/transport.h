#pragma once

#include <absl/status/status.h>
#include <google/protobuf/message.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace lintel {

using Message = google::protobuf::Message;

// A request's bytes, not parsed yet. They stay valid when the call has ended.
struct Incoming {
  size_t bytes = 0;
  // Refuses a request that has more than `max_text_bytes` beside its images.
  std::function<absl::Status(Message& request, size_t max_text_bytes)> parse;
};

// Carries one call's messages, and knows nothing of what they mean. A Call uses it from one thread
// at a time, with at most one Read and one Write under way, and never after Finish.
class Transport {
 public:
  virtual ~Transport() = default;

  // The value of the "authorization" header; empty if there is none.
  virtual std::string_view Authorization() const = 0;
  virtual std::string Peer() const = 0;
  virtual std::chrono::system_clock::time_point Deadline() const = 0;
  // The call's token is valid, so its connection is no longer anonymous. Comes before any Read.
  virtual void OnAuthorized(std::string_view /*secret*/) {}
  // The bytes that the call's whole connection has received so far, or 0 if that is unknown.
  virtual uint64_t BytesReceived() const { return 0; }

  // These return at once, and lead to Call::OnRequest and Call::OnReplySent.
  virtual void Read() = 0;
  virtual void Write(const Message& reply) = 0;
  // Gives up on a Write that the client does not take.
  virtual void Cancel() = 0;
  // `last_reply` may be null. Leads to Call::OnClosed.
  virtual void Finish(const absl::Status& status, const Message* last_reply) = 0;
};

}  // namespace lintel
