#include "server/grpc/messages.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <vector>

#include "server/api/wire.h"

namespace lintel {
namespace {

// ByteBuffer has no accessor for this, but asserts that it is laid out as the C pointer.
bool IsCompressed(const grpc::ByteBuffer& bytes) {
  const grpc_byte_buffer* raw = *reinterpret_cast<const grpc_byte_buffer* const*>(&bytes);
  return raw->data.raw.compression != GRPC_COMPRESS_NONE;
}

}  // namespace

grpc::ByteBuffer Serialize(const Message& message) {
  const grpc::Slice slice(message.SerializeAsString());
  return {&slice, 1};
}

absl::Status Inflate(grpc::ByteBuffer& bytes, size_t max_bytes) {
  if (bytes.Length() > max_bytes) return RequestTooLarge(max_bytes);
  if (!IsCompressed(bytes)) return absl::OkStatus();
  std::vector<grpc::Slice> pieces;
  {
    grpc::ProtoBufferReader reader(&bytes);
    size_t total = 0;
    RETURN_IF_ERROR(Decompress(reader, [&](std::string_view piece) {
      total += piece.size();
      if (total > max_bytes) return RequestTooLarge(max_bytes);
      pieces.emplace_back(piece.data(), piece.size());
      return absl::OkStatus();
    }));
  }
  grpc::ByteBuffer(pieces.data(), pieces.size()).Swap(&bytes);
  return absl::OkStatus();
}

absl::Status ParseProtobuf(grpc::ByteBuffer& bytes, Message& request, size_t max_text_bytes) {
  grpc::ProtoBufferReader walked(&bytes);
  RETURN_IF_ERROR(CheckTextFits(walked, bytes.Length(), request, max_text_bytes));
  grpc::ProtoBufferReader parsed(&bytes);
  return ParseBinary(parsed, request);
}

grpc::Status ToGrpcStatus(const absl::Status& status, grpc::CallbackServerContext& context) {
  if (const std::string reason = ReasonOf(status); !reason.empty()) {
    context.AddTrailingMetadata("lintel-reason", reason);
  }
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, kMaxErrorBytes))};
}

// gRPC writes "ipv4:192.0.2.1:5000" or "ipv6:%5Bfe80::1%252%5D:5000".
Peer PeerOf(const grpc::CallbackServerContext& context) {
  const std::string uri = absl::StrReplaceAll(context.peer(), {{"%5B", ""}, {"%5D", ""}});
  const size_t start = uri.find(':') + 1;
  const size_t colon = uri.rfind(':');
  uint32_t port = 0;
  if (!absl::SimpleAtoi(uri.substr(colon + 1), &port)) return {};
  return {uri.substr(start, std::min(colon, uri.find('%')) - start), static_cast<uint16_t>(port)};
}

}  // namespace lintel
