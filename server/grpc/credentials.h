#pragma once

#include <grpcpp/security/server_credentials.h>

#include <filesystem>
#include <memory>

#include "server/runtime/certificates.h"

namespace lintel {

// TLS from files, which are read at each handshake. gRPC's own file watcher sleeps by the wall
// clock, so after the clock has been set back by a month, it would miss renewals for a month.
//
// With a `client_ca`, clients must present a certificate from it.
std::shared_ptr<grpc::ServerCredentials> TlsFromFiles(CertificateFiles files,
                                                      std::filesystem::path client_ca);

}  // namespace lintel
