#pragma once

#include <filesystem>
#include <memory>
#include <mutex>

#include "server/runtime/certificates.h"

struct ssl_ctx_st;

namespace lintel {

using TlsSession = std::shared_ptr<ssl_st>;

// The HTTP port's TLS, from the same files as gRPC's. Thread-safe.
class HttpTls {
 public:
  // With a `client_ca`, clients must show a certificate from it.
  HttpTls(CertificateFiles files, std::filesystem::path client_ca)
      : files_(std::move(files)), client_ca_(std::move(client_ca)) {}

  // For one connection, with what the files hold now or, while they are unusable, what they last
  // held. Null if they never were usable.
  TlsSession NewSession();

 private:
  std::shared_ptr<ssl_ctx_st> Load() const;

  const CertificateFiles files_;
  const std::filesystem::path client_ca_;
  std::mutex mutex_;
  Pems loaded_;
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace lintel
