#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/base/time.h"

struct ssl_st;

namespace lintel {

// PEM files: a certificate with its chain, and its private key.
struct CertificateFiles {
  std::filesystem::path certificate;
  std::filesystem::path key;
};

// The server's own certificate authority, in one folder.
class OwnAuthority {
 public:
  // `names` are the host names and addresses by which clients reach the server.
  OwnAuthority(std::filesystem::path folder, std::vector<std::string> names)
      : folder_(std::move(folder)), names_(std::move(names)) {}

  // Makes the authority on the first call, valid at any date. Issues the server's certificate if
  // there is none, the names have changed, it is not valid yet or fewer than 30 days are left. Says
  // whether it issued one. The folder needs to hold only ca.crt and ca.key.
  absl::StatusOr<bool> Renew(Time now) const;

  CertificateFiles server_files() const { return {folder_ / "server.crt", folder_ / "server.key"}; }
  // What clients trust.
  std::filesystem::path authority_certificate() const { return folder_ / "ca.crt"; }

 private:
  absl::Status EnsureAuthority() const;
  CertificateFiles authority_files() const { return {authority_certificate(), folder_ / "ca.key"}; }

  const std::filesystem::path folder_;
  const std::vector<std::string> names_;
};

// When the first certificate in a PEM file expires.
absl::StatusOr<Time> ExpiryOf(const std::filesystem::path& certificate);

// Makes `copy` hold the first certificate of a PEM file, and nothing else that is in it.
absl::Status CopyCertificate(const std::filesystem::path& original,
                             const std::filesystem::path& copy);

// Fails unless both files can be read and belong together.
absl::Status CheckCertificateFiles(const CertificateFiles& files);

// What a port's TLS files hold now. The port compares them to notice a renewal.
struct Pems {
  std::string certificate, key, client_ca;
  bool operator==(const Pems&) const = default;
};
// `client_ca` may be empty.
absl::StatusOr<Pems> ReadPems(const CertificateFiles& files,
                              const std::filesystem::path& client_ca);

// Gives one TLS connection the files' present contents.
bool UseCertificateFiles(ssl_st* connection, const CertificateFiles& files);

}  // namespace lintel
