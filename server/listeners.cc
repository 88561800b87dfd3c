#include "server/listeners.h"

#include <CivetServer.h>
#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <civetweb.h>
#include <fmt/core.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/security/tls_credentials_options.h>
#include <grpcpp/server_builder.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "server/log.h"
#include "server/routes.h"

namespace lintel {
namespace {

constexpr int kMaxMessageBytes = kMaxImageBytes + (1 << 20);
// For uploads under way. Past it gRPC slows senders down, and then cancels some.
constexpr size_t kTransportBytes = size_t{256} << 20;
constexpr int kMaxSyncThreads = 32;
constexpr unsigned kCertificateReloadSeconds = 2;
constexpr std::chrono::seconds kStopGrace(5);

// The host of "host:port" or "[host]:port".
absl::StatusOr<std::string> HostOf(std::string_view flag, const std::string& address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port > 65535) {
    return InvalidArgument(
        "INVALID_FLAG",
        fmt::format("{} is \"{}\". Give a host and a port, such as 127.0.0.1:50051, "
                    "or 0.0.0.0:50051 for every interface.",
                    flag, address));
  }
  const bool bracketed = address.front() == '[' && address[colon - 1] == ']';
  return bracketed ? address.substr(1, colon - 2) : address.substr(0, colon);
}

bool IsLoopback(const std::string& host) {
  in_addr v4{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "::1" || host == "localhost";
}

// Loopback is always among them, so that the server's own machine can administer it.
std::vector<std::string> CertificateNames(std::vector<std::string> names, const std::string& host) {
  if (names.empty()) {
    std::array<char, HOST_NAME_MAX + 1> host_name{};
    gethostname(host_name.data(), HOST_NAME_MAX);
    names.emplace_back(host_name.data());
    if (host != "0.0.0.0" && host != "::") names.push_back(host);
  }
  names.insert(names.end(), {"localhost", "127.0.0.1", "::1"});
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

absl::Status CannotListen(std::string_view flag, const std::string& address) {
  return FailedPrecondition(
      "CANNOT_LISTEN", fmt::format("Cannot listen on {}: the port is in use, or the address is "
                                   "not this machine's. Stop the other server, or change {}.",
                                   address, flag));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Listeners>> Listeners::Prepare(
    const ServerOptions& options, const std::filesystem::path& tls_folder) {
  ASSIGN_OR_RETURN(const std::string host, HostOf("--listen", options.listen));
  ASSIGN_OR_RETURN(const std::string metrics_host,
                   HostOf("--metrics-listen", options.metrics_listen));
  std::unique_ptr<Listeners> listeners(new Listeners(options));
  const bool asked =
      !options.tls_names.empty() || !options.tls_cert.empty() || !options.tls_client_ca.empty();
  listeners->grpc_tls_ = asked || (!options.plaintext && !IsLoopback(host));
  listeners->metrics_tls_ = !options.plaintext && !IsLoopback(metrics_host);
  if (!listeners->grpc_tls_ && !listeners->metrics_tls_) return listeners;

  listeners->certificate_ = {options.tls_cert, options.tls_key};
  if (options.tls_cert.empty()) {
    listeners->authority_.emplace(tls_folder, CertificateNames(options.tls_names, host));
    listeners->certificate_ = listeners->authority_->server_files();
    RETURN_IF_ERROR(listeners->Renew());
    Log(LogLevel::kInfo, "TLS uses the server's own CA. Give clients its certificate.",
        {{"ca", listeners->authority_->authority_certificate()}});
  }
  RETURN_IF_ERROR(CheckCertificateFiles(listeners->certificate_));
  if (!options.tls_client_ca.empty()) RETURN_IF_ERROR(ExpiryOf(options.tls_client_ca).status());
  return listeners;
}

absl::Status Listeners::Renew() const {
  ASSIGN_OR_RETURN(const bool issued, authority_->Renew(SystemNow()));
  if (issued)
    Log(LogLevel::kInfo, "Issued the server's certificate.", {{"file", certificate_.certificate}});
  return absl::OkStatus();
}

absl::Status Listeners::TendCertificate(Metrics& metrics) const {
  if (certificate_.certificate.empty()) return absl::OkStatus();
  const absl::Status renewal = authority_ ? Renew() : CheckCertificateFiles(certificate_);
  ASSIGN_OR_RETURN(const Time expiry, ExpiryOf(certificate_.certificate));
  metrics.SetCertificateExpiry(expiry);
  return renewal;
}

absl::Status Listeners::Open(Runtime& runtime) {
  RETURN_IF_ERROR(OpenMetrics(runtime.metrics));
  return OpenGrpc(runtime);
}

absl::Status Listeners::OpenMetrics(Metrics& metrics) {
  // The web server's hook takes no argument of ours. A process has one metrics port.
  static CertificateFiles files;
  files = certificate_;
  CivetCallbacks callbacks;
  callbacks.external_ssl_ctx = [](void** context, void* /*server*/) {
    SSL_CTX* made = SSL_CTX_new(TLS_server_method());
    SSL_CTX_set_min_proto_version(made, TLS1_2_VERSION);
    // Read at each handshake, so that a renewal needs no restart.
    SSL_CTX_set_cert_cb(
        made, [](SSL* connection, void*) { return UseCertificateFiles(connection, files) ? 1 : 0; },
        nullptr);
    *context = made;
    return 1;
  };
  if (metrics_tls_) mg_init_library(MG_FEATURES_TLS);
  try {
    exposer_ = std::make_unique<prometheus::Exposer>(
        std::vector<std::string>{"listening_ports",
                                 options_.metrics_listen + (metrics_tls_ ? "s" : ""), "num_threads",
                                 "4", "request_timeout_ms", "5000"},
        metrics_tls_ ? &callbacks : nullptr);
  } catch (const std::exception&) {
    return CannotListen("--metrics-listen", options_.metrics_listen);
  }
  collected_ = {&metrics, [](auto*) {}};
  exposer_->RegisterCollectable(collected_);
  return absl::OkStatus();
}

std::shared_ptr<grpc::ServerCredentials> Listeners::Credentials() const {
  if (!grpc_tls_) return grpc::InsecureServerCredentials();
  grpc::experimental::TlsServerCredentialsOptions tls(
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
          certificate_.key, certificate_.certificate, options_.tls_client_ca,
          kCertificateReloadSeconds));
  tls.watch_identity_key_cert_pairs();
  if (!options_.tls_client_ca.empty()) {
    tls.watch_root_certs();
    tls.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return grpc::experimental::TlsServerCredentials(tls);
}

absl::Status Listeners::OpenGrpc(Runtime& runtime) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.AddListeningPort(options_.listen, Credentials());
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.SetResourceQuota(
      grpc::ResourceQuota().Resize(kTransportBytes).SetMaxThreads(kMaxSyncThreads));
  // A terminal that loses power would otherwise hold its streams for two hours.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  services_ = MakeServices(runtime);
  for (const auto& service : services_) builder.RegisterService(service.get());
  server_ = builder.BuildAndStart();
  if (!server_) return CannotListen("--listen", options_.listen);
  for (const char* service : {"lintel.v1.FaceService", "lintel.v1.AdminService"}) {
    server_->GetHealthCheckService()->SetServingStatus(service, true);
  }
  Log(LogLevel::kInfo, "Serving.",
      {{"version", LINTEL_VERSION},
       {"listen", options_.listen},
       {"transport", grpc_tls_ ? "tls" : "plaintext"},
       {"metrics",
        fmt::format("{}://{}/metrics", metrics_tls_ ? "https" : "http", options_.metrics_listen)},
       {"workers", std::to_string(options_.workers)}});
  return absl::OkStatus();
}

void Listeners::Close(Runtime& runtime) {
  if (server_) {
    server_->GetHealthCheckService()->Shutdown();
    runtime.streams.EndAll();
    server_->Shutdown(std::chrono::system_clock::now() + kStopGrace);
  }
  exposer_.reset();
}

}  // namespace lintel
