#pragma once

#include <google/protobuf/descriptor.h>

#include "server/api/runtime.h"
#include "server/http/exchange.h"
#include "server/net/connections.h"

namespace lintel {

// What an HTTP call is served with.
struct HttpContext {
  Runtime& runtime;
  ByteBudget& bodies;
  Connections::Call& on_connection;
  Exchange& exchange;
};

// Which replies have the HTTP status 200. The others have 403.
enum class Success { kAnyReply, kOnlyMatch };

// Serves one call of the API, and returns when it has been answered.
void ServeHttpCall(const HttpContext& context, const google::protobuf::MethodDescriptor& method,
                   Success success);

}  // namespace lintel
