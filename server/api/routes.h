#pragma once

#include <google/protobuf/descriptor.h>

#include <memory>
#include <vector>

#include "server/api/call.h"

namespace lintel {

// FaceService and AdminService.
std::vector<const google::protobuf::ServiceDescriptor*> ApiServices();

// Makes the call for a method of those services. The transport then calls Start.
std::shared_ptr<Call> NewCall(Runtime& runtime, const google::protobuf::MethodDescriptor& method,
                              Transport& transport);

}  // namespace lintel
