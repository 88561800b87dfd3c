#include "server/api/routes.h"

#include <map>

#include "server/api/handlers.h"
#include "server/api/identify_stream.h"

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
  using enum Scope;
  static const std::vector<Role> door = {Role::kDoor};
  static const std::vector<Role> enroller = {Role::kEnroller};
  static const std::vector<Role> auditor = {Role::kAuditor};
  static const std::vector<Role> staff = {Role::kEnroller, Role::kAuditor};
  static const std::vector<Role> anybody = {Role::kDoor, Role::kEnroller, Role::kAuditor};
  static const std::vector<Role> admin = {};
  static const std::map<std::string, Route> routes = {
      {"Identify", {{door, kDoor}, InSteps(rpc::Identify)}},
      {"Verify", {{door, kDoor}, InSteps(rpc::Verify)}},
      {"IdentifyStream", {{door, kDoor}}},

      {"Enroll", {{enroller, kBulk}, InSteps(rpc::Enroll)}},
      {"CheckPhoto", {{enroller, kBulk}, Unary(rpc::CheckPhoto)}},
      {"CreatePerson", {{enroller, kWriter}, Unary(rpc::CreatePerson)}},
      {"GetPerson", {{staff, kInline}, Unary(rpc::GetPerson)}},
      {"ListPeople", {{staff, kReader}, Unary(rpc::ListPeople)}},
      {"UpdatePerson", {{enroller, kWriter}, Unary(rpc::UpdatePerson)}},
      {"SuspendPerson", {{enroller, kWriter}, Unary(rpc::SuspendPerson)}},
      {"ResumePerson", {{enroller, kWriter}, Unary(rpc::ResumePerson)}},
      {"DeletePhoto", {{enroller, kWriter}, Unary(rpc::DeletePhoto)}},
      {"DeletePerson", {{enroller, kWriter}, Unary(rpc::DeletePerson)}},
      {"ExportPerson", {{admin, kReader}, Streaming(rpc::ExportPerson)}},
      {"ImportPeople", {{enroller, kImporter, kWholeGallery}, Streaming(rpc::ImportPeople)}},
      {"ReadSheet", {{enroller, kImporter, kWholeGallery}, InSteps(rpc::ReadSheet)}},

      {"ListRefusedFrames", {{enroller, kInline, kWholeGallery}, Unary(rpc::ListRefusedFrames)}},
      {"GetRefusedFrame", {{enroller, kBulk, kWholeGallery}, InSteps(rpc::GetRefusedFrame)}},

      {"AddGeneric", {{enroller, kBulk, kWholeGallery}, InSteps(rpc::AddGeneric)}},
      {"ListGenericSubjects", {{staff, kInline, kWholeGallery}, Unary(rpc::ListGenericSubjects)}},
      {"DeleteGenericSubject",
       {{enroller, kWriter, kWholeGallery}, Unary(rpc::DeleteGenericSubject)}},

      {"CreateGallery", {{admin, kWriter}, Unary(rpc::CreateGallery)}},
      {"GetGallery", {{staff, kInline}, Unary(rpc::GetGallery)}},
      {"ListGalleries", {{staff, kInline}, Unary(rpc::ListGalleries)}},
      {"UpdateGallery", {{admin, kWriter}, Unary(rpc::UpdateGallery)}},
      {"DeleteGallery", {{admin, kWriter}, Unary(rpc::DeleteGallery)}},
      {"UpgradeGallery", {{admin, kWriter}, Unary(rpc::UpgradeGallery)}},

      {"CreateToken", {{admin, kWriter, kWholeServer}, Unary(rpc::CreateToken)}},
      {"ListTokens", {{auditor, kInline, kWholeServer}, Unary(rpc::ListTokens)}},
      {"RevokeToken", {{admin, kWriter, kWholeServer}, Unary(rpc::RevokeToken)}},
      {"ListDoors", {{{Role::kDoor, Role::kAuditor}, kInline}, Unary(rpc::ListDoors)}},
      {"UpdateDoors", {{admin, kWriter, kWholeServer}, Unary(rpc::UpdateDoors)}},

      {"ListAuditEvents", {{auditor, kReader}, Unary(rpc::ListAuditEvents)}},
      {"SummarizeAuditEvents", {{auditor, kReader}, Unary(rpc::SummarizeAuditEvents)}},
      {"WatchAuditEvents", {{auditor, kWatcher}, Streaming(rpc::WatchAuditEvents)}},

      {"Backup", {{admin, kReader, kWholeServer}, Streaming(rpc::Backup)}},
      {"ReplayAuditEvents", {{admin, kImporter, kWholeServer}, Unary(rpc::ReplayAuditEvents)}},
      {"ConfirmRestore", {{admin, kWriter, kWholeServer}, Unary(rpc::ConfirmRestore)}},
      {"ConfirmClock", {{admin, kWriter, kWholeServer}, Unary(rpc::ConfirmClock)}},
      {"RotateKey", {{admin, kWriter, kWholeServer}, Unary(rpc::RotateKey)}},
      {"GetServerInfo", {{staff, kInline}, Unary(rpc::GetServerInfo)}},
      {"GetCaller", {{anybody, kInline}, Unary(rpc::GetCaller)}},
  };
  return routes;
}

}  // namespace

std::vector<const google::protobuf::ServiceDescriptor*> ApiServices() {
  return {v1::EnrollRequest::descriptor()->file()->service(0),
          v1::BackupRequest::descriptor()->file()->service(0)};
}

std::shared_ptr<Call> NewCall(Runtime& runtime, const google::protobuf::MethodDescriptor& method,
                              Transport& transport) {
  LINTEL_CHECK(Routes().contains(method.name()));
  const Route& route = Routes().at(method.name());
  if (!route.handler)
    return std::make_shared<IdentifyStream>(runtime, method, route.policy, transport);
  return std::make_shared<RequestCall>(runtime, method, route.policy, transport, route.handler);
}

}  // namespace lintel
