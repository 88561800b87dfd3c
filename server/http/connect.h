#pragma once

#include <google/protobuf/descriptor.h>

#include <chrono>
#include <string>
#include <string_view>

#include "core/base/error.h"
#include "server/api/transport.h"
#include "server/http/exchange.h"

// The Connect protocol (connectrpc.com/docs/protocol), and two additions for shells: a bare image
// as the request, and a stream's replies as lines of JSON.
namespace lintel {

// How one call's messages are written, as its headers say.
class CallFormat {
 public:
  CallFormat(const Exchange& exchange, const google::protobuf::MethodDescriptor& method);

  // Why the request cannot be read, if it cannot.
  const absl::Status& problem() const { return problem_; }
  std::chrono::system_clock::time_point deadline() const { return deadline_; }
  // The limit on the body, both before and after decompression.
  size_t MaxBodyBytes(bool takes_long_list) const;

  // The one message in a request's body.
  struct Payload {
    std::string_view bytes;
    bool is_compressed = false;
  };
  absl::StatusOr<Payload> Unwrap(std::string_view body) const;
  absl::Status Parse(std::string_view message, Message& request, size_t max_text_bytes) const;

  // A stream whose errors travel in its last message, under HTTP status 200.
  bool has_envelopes() const { return has_envelopes_; }
  std::string ReplyType() const;
  absl::StatusOr<std::string> Encode(const Message& reply) const;
  // A stream's last piece. May be empty.
  std::string EncodeEnd(const absl::Status& status) const;

 private:
  enum class Codec { kJson, kBinary, kImage };

  absl::Status ChooseCodec(const Exchange& exchange);
  absl::Status ChooseCompression(const Exchange& exchange);
  absl::Status SetDeadline(const Exchange& exchange);

  const google::protobuf::MethodDescriptor* method_;
  std::string query_;
  absl::Status problem_;
  Codec codec_ = Codec::kJson;
  bool has_envelopes_ = false;
  bool has_compression_ = false;
  std::chrono::system_clock::time_point deadline_ = std::chrono::system_clock::time_point::max();
};

}  // namespace lintel
