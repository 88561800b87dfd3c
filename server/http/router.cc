#include "server/http/router.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>

#include "lintel/v1/face_service.pb.h"
#include "server/api/routes.h"
#include "server/console/files.h"
#include "server/http/errors.h"
#include "server/http/json_request.h"

namespace lintel {
namespace {

using Rpc = google::protobuf::MethodDescriptor;

// openapi.py writes it from the protos.
constexpr const char* kOpenApi =
#include "openapi.inc"
    ;

// "Doors.Example.:8080" as "doors.example", and "[::1]:8080" as "::1".
std::string HostName(std::string_view header) {
  std::string_view host = header.starts_with('[') ? header.substr(1, header.find(']') - 1)
                                                  : header.substr(0, header.find(':'));
  if (host.ends_with('.')) host.remove_suffix(1);
  return absl::AsciiStrToLower(std::string(host));
}

bool IsAddress(const std::string& host) {
  in6_addr unused{};
  return inet_pton(AF_INET, host.c_str(), &unused) == 1 ||
         inet_pton(AF_INET6, host.substr(0, host.find('%')).c_str(), &unused) == 1;
}

// Guards against DNS rebinding: any web site can point a name of its own at this port, and the
// browser then lets its pages call us. It cannot do that with an IP address. Only programs leave
// the header out.
absl::Status CheckHost(const Exchange& exchange, std::span<const std::string> host_names) {
  const std::string_view header = exchange.Header("host");
  const std::string host = HostName(header);
  const auto is_host = [&](const std::string& name) { return HostName(name) == host; };
  if (header.empty() || host == "localhost" || IsAddress(host) ||
      (!host.empty() &&
       (std::ranges::any_of(host_names, is_host) || exchange.socket().IsCertifiedFor(host)))) {
    return absl::OkStatus();
  }
  return PermissionDenied("HOST_FORBIDDEN",
                          "This server does not go by that name. Use its address, or give it the "
                          "name with --tls-name, or behind a proxy with --http-name.");
}

// Refuses calls from other sites' pages. An https origin is accepted on a plaintext connection,
// since a proxy may have taken the TLS off.
absl::Status CheckOrigin(const Exchange& exchange) {
  const std::string origin(exchange.Header("origin"));
  const std::string host(exchange.Header("host"));
  if (origin.empty() || absl::EqualsIgnoreCase(origin, "https://" + host) ||
      (!exchange.socket().has_tls() && absl::EqualsIgnoreCase(origin, "http://" + host))) {
    return absl::OkStatus();
  }
  return PermissionDenied("ORIGIN_FORBIDDEN",
                          "Pages of other sites may not call this server. Call it from your own "
                          "server. A proxy must pass the Host header on as it is.");
}

const Rpc* FindRpc(std::string_view path) {
  for (const auto* service : ApiServices()) {
    const std::string prefix = fmt::format("/{}/", service->full_name());
    if (path.starts_with(prefix))
      return service->FindMethodByName(std::string(path.substr(prefix.size())));
  }
  return nullptr;
}

// /match is Verify if its query has a card or an id, and Identify otherwise.
const Rpc* RpcForMatch(std::string_view query) {
  const auto claims = [&](int field) {
    return QueryNames(query, *v1::VerifyRequest::descriptor()->FindFieldByNumber(field));
  };
  const bool verifies = claims(v1::VerifyRequest::kCardFieldNumber) ||
                        claims(v1::VerifyRequest::kPersonIdFieldNumber);
  return FindRpc(verifies ? "/lintel.v1.FaceService/Verify" : "/lintel.v1.FaceService/Identify");
}

HttpResponse WrongMethod(const std::string& allowed) {
  HttpResponse response = ErrorResponse(Error(absl::StatusCode::kUnimplemented, "WRONG_METHOD",
                                              fmt::format("This address takes {}.", allowed)));
  response.headers.emplace_back("Allow", allowed);
  return response;
}

HttpResponse Page(const Exchange& exchange) {
  const std::span<const ConsoleFile> files = ConsoleFiles();
  const auto file = std::ranges::find(files, exchange.Path(), &ConsoleFile::path);
  if (file == files.end() && exchange.Path() != "/openapi.json") {
    return ErrorResponse(Error(absl::StatusCode::kUnimplemented, "UNKNOWN_PATH",
                               "There is nothing at this address. /openapi.json lists the API, "
                               "and the console is at /."));
  }
  if (exchange.Method() != "GET" && exchange.Method() != "HEAD") return WrongMethod("GET, HEAD");
  if (file == files.end()) return {200, "application/json", kOpenApi};
  return {200, std::string(file->content_type), std::string(file->bytes)};
}

}  // namespace

void RouteHttpRequest(const HttpContext& context, std::span<const std::string> host_names) {
  Exchange& exchange = context.exchange;
  absl::Status status = CheckHost(exchange, host_names);
  status.Update(CheckOrigin(exchange));
  const bool is_match = exchange.Path() == "/match";
  const Rpc* rpc = is_match ? RpcForMatch(exchange.Query()) : FindRpc(exchange.Path());
  if (rpc != nullptr && rpc->client_streaming()) {
    status.Update(Error(absl::StatusCode::kUnimplemented, "NEEDS_GRPC",
                        "A stream of frames needs gRPC. Use lintel-door, or call Identify."));
  }
  if (!status.ok()) {
    exchange.Respond(ErrorResponse(status));
  } else if (rpc == nullptr) {
    exchange.Respond(Page(exchange));
  } else if (exchange.Method() != "POST") {
    exchange.Respond(WrongMethod("POST"));
  } else {
    ServeHttpCall(context, *rpc, is_match ? Success::kOnlyMatch : Success::kAnyReply);
  }
}

}  // namespace lintel
