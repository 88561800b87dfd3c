#include "server/http/tls.h"

#include <openssl/ssl.h>

namespace lintel {

std::shared_ptr<SSL_CTX> HttpTls::Load() const {
  // This also refuses a key with a passphrase, for which OpenSSL would prompt.
  if (!CheckCertificateFiles(files_).ok()) return nullptr;
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* tls = context.get();
  SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
  // No resumption, so that every connection shows a client certificate that is valid now.
  SSL_CTX_set_options(tls, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_num_tickets(tls, 0);
  SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
  if (SSL_CTX_use_certificate_chain_file(tls, files_.certificate.c_str()) != 1 ||
      SSL_CTX_use_PrivateKey_file(tls, files_.key.c_str(), SSL_FILETYPE_PEM) != 1) {
    return nullptr;
  }
  if (client_ca_.empty()) return context;
  SSL_CTX_set_verify(tls, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // A browser picks its client certificate by these CA names.
  SSL_CTX_set_client_CA_list(tls, SSL_load_client_CA_file(client_ca_.c_str()));
  return SSL_CTX_load_verify_file(tls, client_ca_.c_str()) == 1 ? context : nullptr;
}

TlsSession HttpTls::NewSession() {
  absl::StatusOr<Pems> pems = ReadPems(files_, client_ca_);
  const std::scoped_lock lock(mutex_);
  if (pems.ok() && *pems != loaded_) {
    if (std::shared_ptr<SSL_CTX> context = Load()) {
      context_ = std::move(context);
      loaded_ = *std::move(pems);
    }
  }
  if (!context_) return nullptr;
  return {SSL_new(context_.get()), SSL_free};
}

}  // namespace lintel
