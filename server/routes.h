#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>
#include <vector>

#include "server/runtime.h"

namespace lintel {

// FaceService and AdminService. Aborts if an RPC of the protos has no route.
std::vector<std::unique_ptr<grpc::Service>> MakeServices(Runtime& runtime);

}  // namespace lintel
