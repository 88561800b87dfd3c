#include "server/grpc/credentials.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>

namespace lintel {
namespace {

// gRPC offers a callback at each handshake only in its C API.
class FileCredentials final : public grpc::ServerCredentials {
 public:
  FileCredentials(CertificateFiles files, std::filesystem::path client_ca)
      : files_(std::move(files)), client_ca_(std::move(client_ca)) {}

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {}

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    grpc_server_credentials* credentials = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            client_ca_.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                               : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY,
            Fetch, this));
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  // gRPC calls this under a lock. While the files are unusable it goes on with the last good ones,
  // and the "certificate" chore reports the fault.
  static grpc_ssl_certificate_config_reload_status Fetch(
      void* credentials, grpc_ssl_server_certificate_config** config) {
    auto& self = *static_cast<FileCredentials*>(credentials);
    absl::StatusOr<Pems> pems = ReadPems(self.files_, self.client_ca_);
    if (!pems.ok() || *pems == self.given_ || !CheckCertificateFiles(self.files_).ok()) {
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    }
    self.given_ = *std::move(pems);
    const grpc_ssl_pem_key_cert_pair pair{self.given_.key.c_str(), self.given_.certificate.c_str()};
    // gRPC insists on a CA, even where it asks clients for no certificate.
    const std::string& roots =
        self.client_ca_.empty() ? self.given_.certificate : self.given_.client_ca;
    *config = grpc_ssl_server_certificate_config_create(roots.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const CertificateFiles files_;
  const std::filesystem::path client_ca_;
  Pems given_;
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> TlsFromFiles(CertificateFiles files,
                                                      std::filesystem::path client_ca) {
  return std::make_shared<FileCredentials>(std::move(files), std::move(client_ca));
}

}  // namespace lintel
