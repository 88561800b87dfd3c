#pragma once

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/support/byte_buffer.h>

#include "server/api/transport.h"
#include "server/net/sockets.h"

// Between gRPC's types and ours.
namespace lintel {

// Every RPC is served as a stream of raw messages, which looks the same on the wire. gRPC would
// buffer a unary call's whole image before we saw its token.
using RawReactor = grpc::ServerGenericBidiReactor;

grpc::ByteBuffer Serialize(const Message& message);

// Decompresses a received message, if need be, and refuses one of more than `max_bytes`. gRPC's own
// decompression is off, since it checks the size only after a megabyte has become a gigabyte.
absl::Status Inflate(grpc::ByteBuffer& bytes, size_t max_bytes);

// Refuses a request that has more than `max_text_bytes` beside its images.
absl::Status ParseProtobuf(grpc::ByteBuffer& bytes, Message& request, size_t max_text_bytes);

// Also puts the status's reason in the call's trailer.
grpc::Status ToGrpcStatus(const absl::Status& status, grpc::CallbackServerContext& context);

Peer PeerOf(const grpc::CallbackServerContext& context);

}  // namespace lintel
