#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "server/api/runtime.h"
#include "server/grpc/grpc_port.h"
#include "server/http/http_port.h"
#include "server/options.h"
#include "server/runtime/certificates.h"
#include "server/status/status_port.h"

namespace lintel {

// The gRPC, HTTP and metrics ports, and their TLS. ReportHealth and TendCertificate may run on a
// chore's thread while the main thread calls Open or Close.
class Listeners {
 public:
  // Checks the addresses, and checks or makes the certificate. Opens no port yet.
  static absl::StatusOr<std::unique_ptr<Listeners>> Prepare(
      const ServerOptions& options, const std::filesystem::path& tls_folder);

  absl::Status Open(Runtime& runtime);
  // Reports not serving, ends streams, and gives other calls a few seconds to finish.
  void Close(Runtime& runtime);

  // Makes gRPC's health service follow Engine::CheckServing, and reports on the connections.
  absl::Status ReportHealth(const Engine& engine) const;

  // Renews the server's own certificate when it is due, and reports any certificate's expiry.
  absl::Status TendCertificate(Metrics& metrics) const;

 private:
  Listeners(const ServerOptions& options, std::filesystem::path tls_folder)
      : options_(options), tls_folder_(std::move(tls_folder)) {}

  // Also decides which ports speak TLS.
  absl::Status ParseAddresses();
  absl::Status PrepareCertificate();
  std::vector<std::string> CertificateNames() const;
  void OpenHttp(Runtime& runtime, std::vector<Descriptor> sockets,
                const Connections::Limits& limits);
  absl::Status Renew() const;
  // Copies the gRPC port's certificate to presented.crt, for clients that pin it.
  absl::Status PublishCertificate() const;
  absl::Status CheckAccepting() const;

  const ServerOptions& options_;
  const std::filesystem::path tls_folder_;
  Address grpc_address_, metrics_address_;
  std::optional<Address> http_address_;
  bool grpc_tls_ = false;
  bool http_tls_ = false;
  bool metrics_tls_ = false;
  CertificateFiles certificate_;
  std::optional<OwnAuthority> authority_;

  std::atomic<bool> serving_ = false;
  std::unique_ptr<GrpcPort> grpc_port_;
  std::unique_ptr<HttpPort> http_port_;
  std::unique_ptr<StatusPort> status_port_;
  struct {
    prometheus::Gauge *accepting, *anonymous, *with_token, *http;
  } gauges_{};
};

}  // namespace lintel
