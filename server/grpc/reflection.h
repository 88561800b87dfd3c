#pragma once

#include <set>
#include <string>

#include "server/grpc/tokenless.h"

// gRPC's server reflection. gRPC's own implementation takes a thread for each stream, and reads
// requests of any size.
namespace lintel {

const google::protobuf::ServiceDescriptor& ReflectionService();

// `services` are the names that it lists, and must outlive the call.
RawReactor* StartReflection(const TokenlessContext& context, const std::set<std::string>& services);

}  // namespace lintel
