#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>
#include <vector>

#include "server/api/runtime.h"

namespace lintel {

// The API's services, for a gRPC server.
std::vector<std::unique_ptr<grpc::Service>> MakeGrpcServices(Runtime& runtime);

}  // namespace lintel
