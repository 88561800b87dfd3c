#pragma once

#include <google/protobuf/descriptor.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include "server/api/runtime.h"

namespace lintel {

// Every RPC is served as a stream of raw messages, which looks the same on the wire. gRPC would
// buffer a unary call's whole image before we saw its token.
using RawReactor = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

// The reactor deletes itself when gRPC is done with it.
RawReactor* StartGrpcCall(Runtime& runtime, const google::protobuf::MethodDescriptor& method,
                          grpc::CallbackServerContext& context);

}  // namespace lintel
