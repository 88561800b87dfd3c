#include "server/routes.h"

#include <fmt/core.h>
#include <grpcpp/impl/codegen/server_callback_handlers.h>

#include <deque>
#include <map>

#include "server/handlers.h"
#include "server/identify_stream.h"

namespace lintel {
namespace {

struct Route {
  Policy policy;
  RequestCall::Handler handler;  // Empty for IdentifyStream, which is a Call of its own.
};

template <typename Request, typename Response>
RequestCall::Handler Unary(absl::StatusOr<Response> (*handle)(RequestCall&, const Request&)) {
  return [handle](RequestCall& call, const auto& request) -> absl::Status {
    ASSIGN_OR_RETURN(const Response response, handle(call, dynamic_cast<const Request&>(*request)));
    return call.Reply(response);
  };
}

template <typename Request>
RequestCall::Handler InSteps(absl::Status (*handle)(RequestCall&,
                                                    const std::shared_ptr<const Request>&)) {
  return [handle](RequestCall& call, const auto& request) {
    return handle(call, std::dynamic_pointer_cast<const Request>(request));
  };
}

template <typename Request>
RequestCall::Handler Streaming(absl::Status (*handle)(RequestCall&, const Request&)) {
  return [handle](RequestCall& call, const auto& request) {
    call.End(handle(call, dynamic_cast<const Request&>(*request)));
    return absl::OkStatus();
  };
}

const std::map<std::string, Route>& Routes() {
  using enum Lane;
  constexpr bool kWholeServer = true;
  static const std::vector<Role> door = {Role::kDoor};
  static const std::vector<Role> enroller = {Role::kEnroller};
  static const std::vector<Role> auditor = {Role::kAuditor};
  static const std::vector<Role> staff = {Role::kEnroller, Role::kAuditor};
  static const std::vector<Role> admin = {};
  static const std::map<std::string, Route> routes = {
      {"Identify", {{door, kDoor}, Unary(rpc::Identify)}},
      {"Verify", {{door, kDoor}, Unary(rpc::Verify)}},
      {"IdentifyStream", {{door, kDoor}}},

      {"Enroll", {{enroller, kBulk}, InSteps(rpc::Enroll)}},
      {"GetPerson", {{staff, kInline}, Unary(rpc::GetPerson)}},
      {"ListPeople", {{staff, kInline}, Unary(rpc::ListPeople)}},
      {"UpdatePerson", {{enroller, kWriter}, Unary(rpc::UpdatePerson)}},
      {"DeletePerson", {{enroller, kWriter}, Unary(rpc::DeletePerson)}},
      {"ExportPerson", {{admin, kReader}, Streaming(rpc::ExportPerson)}},

      {"AddGeneric", {{enroller, kBulk}, InSteps(rpc::AddGeneric)}},
      {"ListGenericSubjects", {{staff, kInline}, Unary(rpc::ListGenericSubjects)}},
      {"DeleteGenericSubject", {{enroller, kWriter}, Unary(rpc::DeleteGenericSubject)}},

      {"CreateGallery", {{admin, kWriter}, Unary(rpc::CreateGallery)}},
      {"GetGallery", {{staff, kInline}, Unary(rpc::GetGallery)}},
      {"ListGalleries", {{staff, kInline}, Unary(rpc::ListGalleries)}},
      {"UpdateGallery", {{admin, kWriter}, Unary(rpc::UpdateGallery)}},
      {"DeleteGallery", {{admin, kWriter}, Unary(rpc::DeleteGallery)}},
      {"SwapGalleries", {{admin, kWriter}, Unary(rpc::SwapGalleries)}},

      {"CreateToken", {{admin, kWriter, kWholeServer}, Unary(rpc::CreateToken)}},
      {"ListTokens", {{auditor, kInline, kWholeServer}, Unary(rpc::ListTokens)}},
      {"RevokeToken", {{admin, kWriter, kWholeServer}, Unary(rpc::RevokeToken)}},

      {"ListAuditEvents", {{auditor, kReader}, Unary(rpc::ListAuditEvents)}},
      {"WatchAuditEvents", {{auditor, kWatcher}, Streaming(rpc::WatchAuditEvents)}},

      {"Backup", {{admin, kReader, kWholeServer}, Streaming(rpc::Backup)}},
      {"ConfirmRestore", {{admin, kWriter, kWholeServer}, Unary(rpc::ConfirmRestore)}},
      {"RotateKey", {{admin, kWriter, kWholeServer}, Unary(rpc::RotateKey)}},
      {"GetServerInfo", {{staff, kInline}, Unary(rpc::GetServerInfo)}},
  };
  return routes;
}

// Registers each method as generated code would register a raw, bidirectional one.
class RoutedService final : public grpc::Service {
 public:
  RoutedService(Runtime& runtime, const google::protobuf::ServiceDescriptor& service) {
    for (int index = 0; index < service.method_count(); ++index) {
      const google::protobuf::MethodDescriptor& method = *service.method(index);
      LINTEL_CHECK(Routes().contains(method.name()));
      const Route& route = Routes().at(method.name());
      runtime.metrics.DeclareRpc(method.name());
      paths_.push_back(fmt::format("/{}/{}", service.full_name(), method.name()));
      AddMethod(new grpc::internal::RpcServiceMethod(
          paths_.back().c_str(), grpc::internal::RpcMethod::BIDI_STREAMING, nullptr));
      const auto start = [&runtime, &method, &route](grpc::CallbackServerContext* context) {
        std::shared_ptr<Call> call;
        if (route.handler) {
          call =
              std::make_shared<RequestCall>(runtime, method, route.policy, *context, route.handler);
        } else {
          call = std::make_shared<IdentifyStream>(runtime, method, route.policy, *context);
        }
        call->Start();
        return call.get();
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

std::vector<std::unique_ptr<grpc::Service>> MakeServices(Runtime& runtime) {
  std::vector<std::unique_ptr<grpc::Service>> services;
  for (const auto* file :
       {v1::EnrollRequest::descriptor()->file(), v1::BackupRequest::descriptor()->file()}) {
    services.push_back(std::make_unique<RoutedService>(runtime, *file->service(0)));
  }
  return services;
}

}  // namespace lintel
