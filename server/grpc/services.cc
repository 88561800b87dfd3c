#include "server/grpc/services.h"

#include <fmt/core.h>
#include <grpcpp/impl/codegen/server_callback_handlers.h>

#include <deque>

#include "server/api/routes.h"
#include "server/grpc/grpc_transport.h"

namespace lintel {
namespace {

// Registers each method as generated code would register a raw, bidirectional one. gRPC's generic
// service would need no internal names, but reflection does not list what it serves.
class RawService final : public grpc::Service {
 public:
  RawService(Runtime& runtime, const google::protobuf::ServiceDescriptor& service) {
    for (int index = 0; index < service.method_count(); ++index) {
      const google::protobuf::MethodDescriptor& method = *service.method(index);
      runtime.metrics.DeclareRpc(method.name());
      paths_.push_back(fmt::format("/{}/{}", service.full_name(), method.name()));
      AddMethod(new grpc::internal::RpcServiceMethod(
          paths_.back().c_str(), grpc::internal::RpcMethod::BIDI_STREAMING, nullptr));
      const auto start = [&runtime, &method](grpc::CallbackServerContext* context) {
        return StartGrpcCall(runtime, method, *context);
      };
      MarkMethodRawCallback(
          index,
          new grpc::internal::CallbackBidiHandler<grpc::ByteBuffer, grpc::ByteBuffer>(start));
    }
  }

 private:
  std::deque<std::string> paths_;  // gRPC keeps pointers to them.
};

}  // namespace

std::vector<std::unique_ptr<grpc::Service>> MakeGrpcServices(Runtime& runtime) {
  std::vector<std::unique_ptr<grpc::Service>> services;
  for (const auto* service : ApiServices()) {
    services.push_back(std::make_unique<RawService>(runtime, *service));
  }
  return services;
}

}  // namespace lintel
