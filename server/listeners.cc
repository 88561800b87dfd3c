#include "server/listeners.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "server/grpc/credentials.h"
#include "server/runtime/log.h"

namespace lintel {
namespace {

bool AddressNeedsTls(const ServerOptions& options, const Address& address) {
  return !options.plaintext && !address.IsLoopback();
}

// Any --tls flag puts the gRPC and HTTP ports on TLS even on loopback, but not the metrics port.
bool ApiNeedsTls(const ServerOptions& options, const Address& address) {
  return !options.tls_names.empty() || !options.tls_cert.empty() ||
         !options.tls_client_ca.empty() || AddressNeedsTls(options, address);
}

// What a probe's page says of a fault. Empty if there is none.
std::string ReasonLine(const absl::Status& status) {
  return status.ok() ? "" : ReasonOf(status) + "\n";
}

}  // namespace

// The names for the server's own certificate. Loopback is always among them, so that the server's
// own machine can administer it.
std::vector<std::string> Listeners::CertificateNames() const {
  std::vector<std::string> names = options_.tls_names;
  if (names.empty()) {
    std::array<char, HOST_NAME_MAX + 1> host_name{};
    gethostname(host_name.data(), HOST_NAME_MAX);
    names.emplace_back(host_name.data());
    for (const Address& address : {grpc_address_, http_address_.value_or(grpc_address_)}) {
      if (!address.IsWildcard()) names.push_back(address.host);
    }
  }
  names.insert(names.end(), {"localhost", "127.0.0.1", "::1"});
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

absl::StatusOr<std::unique_ptr<Listeners>> Listeners::Prepare(
    const ServerOptions& options, const std::filesystem::path& tls_folder) {
  std::unique_ptr<Listeners> listeners(new Listeners(options, tls_folder));
  RETURN_IF_ERROR(listeners->ParseAddresses());
  if (listeners->grpc_tls_ || listeners->http_tls_ || listeners->metrics_tls_)
    RETURN_IF_ERROR(listeners->PrepareCertificate());
  return listeners;
}

absl::Status Listeners::ParseAddresses() {
  ASSIGN_OR_RETURN(grpc_address_, Address::Parse("--listen", options_.listen));
  ASSIGN_OR_RETURN(metrics_address_, Address::Parse("--metrics-listen", options_.metrics_listen));
  if (!options_.http_listen.empty()) {
    ASSIGN_OR_RETURN(http_address_, Address::Parse("--http-listen", options_.http_listen));
  }
  grpc_tls_ = ApiNeedsTls(options_, grpc_address_);
  http_tls_ = http_address_ && ApiNeedsTls(options_, *http_address_);
  metrics_tls_ = AddressNeedsTls(options_, metrics_address_);
  return absl::OkStatus();
}

absl::Status Listeners::PrepareCertificate() {
  certificate_ = {options_.tls_cert, options_.tls_key};
  if (options_.tls_cert.empty()) {
    authority_.emplace(tls_folder_, CertificateNames());
    certificate_ = authority_->server_files();
    RETURN_IF_ERROR(Renew());
    Log(LogLevel::kInfo, "TLS uses the server's own CA. Give clients its certificate.",
        {{"ca", authority_->authority_certificate()}});
  }
  RETURN_IF_ERROR(CheckCertificateFiles(certificate_));
  if (!options_.tls_client_ca.empty()) RETURN_IF_ERROR(ExpiryOf(options_.tls_client_ca).status());
  // Serving does not need the copy, and TendCertificate tries again.
  PublishCertificate().IgnoreError();
  return absl::OkStatus();
}

absl::Status Listeners::Renew() const {
  ASSIGN_OR_RETURN(const bool issued, authority_->Renew(SystemNow()));
  if (issued)
    Log(LogLevel::kInfo, "Issued the server's certificate.", {{"file", certificate_.certificate}});
  return absl::OkStatus();
}

absl::Status Listeners::PublishCertificate() const {
  if (!grpc_tls_) return absl::OkStatus();
  return CopyCertificate(certificate_.certificate, tls_folder_ / "presented.crt");
}

absl::Status Listeners::TendCertificate(Metrics& metrics) const {
  if (certificate_.certificate.empty()) return absl::OkStatus();
  absl::Status renewal = authority_ ? Renew() : CheckCertificateFiles(certificate_);
  ASSIGN_OR_RETURN(const Time expiry, ExpiryOf(certificate_.certificate));
  metrics.SetCertificateExpiry(expiry);
  renewal.Update(PublishCertificate());
  return renewal;
}

absl::Status Listeners::Open(Runtime& runtime) {
  ASSIGN_OR_RETURN(std::vector<Descriptor> status_sockets, Listen(metrics_address_));
  ASSIGN_OR_RETURN(std::vector<Descriptor> grpc_sockets, Listen(grpc_address_));
  std::vector<Descriptor> http_sockets;
  if (http_address_) {
    ASSIGN_OR_RETURN(http_sockets, Listen(*http_address_));
  }
  const PortLimits limits(DescriptorLimit(), http_address_.has_value());
  Metrics& metrics = runtime.metrics;
  gauges_ = {
      &metrics.AddGauge("lintel_accepting", "1 while the API's ports can accept connections."),
      &metrics.AddGauge("lintel_anonymous_connections",
                        "gRPC connections that have shown no token."),
      &metrics.AddGauge("lintel_token_connections", "gRPC connections that have shown a token."),
      &metrics.AddGauge("lintel_http_connections", "Connections to the HTTP port.")};
  gauges_.accepting->Set(1);
  metrics.AddGauge("lintel_token_connections_limit", "Past it, the least used is dropped.")
      .Set(static_cast<double>(limits.api.with_token));

  grpc_port_ = std::make_unique<GrpcPort>(
      runtime, std::move(grpc_sockets),
      GrpcPort::Options{.credentials = grpc_tls_
                                           ? TlsFromFiles(certificate_, options_.tls_client_ca)
                                           : grpc::InsecureServerCredentials(),
                        .limits = limits.api,
                        .is_replica = !options_.store.empty()});
  if (http_address_) OpenHttp(runtime, std::move(http_sockets), limits.http);
  const auto check_ready = [this, &runtime] {
    if (!serving_) return Unavailable("SERVER_STOPPING", "The server is starting or stopping.");
    RETURN_IF_ERROR(runtime.engine.CheckServing());
    return CheckAccepting();
  };
  const auto live = [this] { return ReasonLine(CheckAccepting()); };
  const auto ready = [check_ready] { return ReasonLine(check_ready()); };
  status_port_ = std::make_unique<StatusPort>(
      std::move(status_sockets), limits.probes, StatusPort::Pages{metrics, live, ready},
      metrics_tls_ ? std::optional(certificate_) : std::nullopt);
  serving_ = true;
  Log(LogLevel::kInfo, "Serving.",
      {{"version", LINTEL_VERSION},
       {"listen", options_.listen},
       {"transport", grpc_tls_ ? "tls" : "plaintext"},
       {"metrics",
        fmt::format("{}://{}/metrics", metrics_tls_ ? "https" : "http", options_.metrics_listen)},
       {"workers", std::to_string(options_.workers)}});
  return absl::OkStatus();
}

void Listeners::OpenHttp(Runtime& runtime, std::vector<Descriptor> sockets,
                         const Connections::Limits& limits) {
  HttpPort::Options http{.limits = limits, .host_names = options_.http_names};
  http.host_names.push_back(http_address_->host);
  if (http_tls_) http.tls = std::make_shared<HttpTls>(certificate_, options_.tls_client_ca);
  http_port_ = std::make_unique<HttpPort>(runtime, std::move(sockets), std::move(http));
  Log(LogLevel::kInfo, "The console and the JSON API are open.",
      {{"console", fmt::format("{}://{}/", http_tls_ ? "https" : "http", options_.http_listen)}});
}

absl::Status Listeners::CheckAccepting() const {
  if (!serving_) return absl::OkStatus();
  if (http_port_) RETURN_IF_ERROR(http_port_->CheckAccepting());
  return grpc_port_->CheckAccepting();
}

absl::Status Listeners::ReportHealth(const Engine& engine) const {
  absl::Status status = engine.CheckServing();
  if (!serving_) return status;
  grpc_port_->health().SetServing(status.ok());
  const Connections::Counts counts = grpc_port_->connections().counts();
  gauges_.anonymous->Set(static_cast<double>(counts.anonymous));
  gauges_.with_token->Set(static_cast<double>(counts.with_token));
  if (http_port_) {
    const auto [anonymous, with_token] = http_port_->connections().counts();
    gauges_.http->Set(static_cast<double>(anonymous + with_token));
  }
  const absl::Status accepting = CheckAccepting();
  gauges_.accepting->Set(accepting.ok() ? 1 : 0);
  status.Update(accepting);
  return status;
}

void Listeners::Close(Runtime& runtime) {
  if (serving_.exchange(false)) {
    if (http_port_) http_port_->BeginToClose();
    grpc_port_->Close(runtime);
    if (http_port_) http_port_->Close();
  }
  status_port_.reset();
}

}  // namespace lintel
