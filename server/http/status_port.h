#pragma once

#include <prometheus/collectable.h>

#include <functional>
#include <memory>
#include <optional>
#include <thread>

#include "server/runtime/address.h"
#include "server/runtime/certificates.h"

struct event_base;
struct evhttp;
struct evhttp_request;
struct ssl_ctx_st;

namespace lintel {

// Serves /metrics, and /livez and /readyz for probes that cannot speak gRPC over TLS.
//
// prometheus-cpp's own web server is not used: Debian's build of it crashes on a TLS handshake.
class StatusPort {
 public:
  struct Pages {
    const prometheus::Collectable& metrics;
    std::function<absl::Status()> ready;
  };

  // With a certificate it speaks TLS alone.
  static absl::StatusOr<std::unique_ptr<StatusPort>> Open(
      const Address& address, Pages pages, std::optional<CertificateFiles> certificate);
  ~StatusPort();

 private:
  StatusPort(Pages pages, std::optional<CertificateFiles> certificate);
  void RequireTls();
  void Answer(evhttp_request* request) const;

  const Pages pages_;
  std::optional<CertificateFiles> certificate_;
  ssl_ctx_st* tls_ = nullptr;
  event_base* events_ = nullptr;
  evhttp* http_ = nullptr;
  std::thread thread_;
};

}  // namespace lintel
