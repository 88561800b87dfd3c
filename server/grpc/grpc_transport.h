#pragma once

#include <google/protobuf/descriptor.h>

#include "server/api/runtime.h"
#include "server/api/wire.h"
#include "server/grpc/messages.h"
#include "server/net/connections.h"

namespace lintel {

// Serves one call of the API. The reactor deletes itself when gRPC is done with it.
RawReactor* StartGrpcCall(Runtime& runtime, const google::protobuf::MethodDescriptor& method,
                          grpc::CallbackServerContext& context, Connections& connections);

}  // namespace lintel
