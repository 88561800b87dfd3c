#include "server/runtime/certificates.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <memory>

#include "core/base/files.h"

namespace lintel {
namespace {

template <typename T, auto Free>
struct Deleter {
  void operator()(T* object) const { Free(object); }
};
template <typename T, auto Free>
using Owned = std::unique_ptr<T, Deleter<T, Free>>;
using Bio = Owned<BIO, BIO_free>;
using Certificate = Owned<X509, X509_free>;
using Extension = Owned<X509_EXTENSION, X509_EXTENSION_free>;
using PrivateKey = Owned<EVP_PKEY, EVP_PKEY_free>;

constexpr const char* kAuthorityName = "Lintel CA";
constexpr std::chrono::days kServerLife(90);
constexpr std::chrono::days kRenewalWindow(30);
// A certificate starts this early, since a terminal's clock may be behind.
constexpr std::chrono::days kBackdating(1);

absl::Status Unusable(const std::filesystem::path& file, std::string_view expected) {
  return FailedPrecondition(
      "TLS_FILE_INVALID",
      fmt::format("{} does not hold {} in PEM form. Replace the file.", file.string(), expected));
}

// Refuses an encrypted key, where OpenSSL would wait for a pass phrase on the terminal.
int NoPassPhrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

template <typename Object, typename Parser>
absl::StatusOr<Object> ReadPem(const std::filesystem::path& file, Parser parse,
                               std::string_view expected) {
  ASSIGN_OR_RETURN(const std::string pem, ReadSmallFile(file));
  const Bio bio(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  Object object(parse(bio.get(), nullptr, NoPassPhrase, nullptr));
  if (!object) return Unusable(file, expected);
  return object;
}

absl::StatusOr<Certificate> ReadCertificate(const std::filesystem::path& file) {
  return ReadPem<Certificate>(file, PEM_read_bio_X509, "a certificate");
}

absl::StatusOr<PrivateKey> ReadKey(const std::filesystem::path& file) {
  return ReadPem<PrivateKey>(file, PEM_read_bio_PrivateKey, "an unencrypted private key");
}

template <typename Printer>
absl::Status WritePem(const std::filesystem::path& file, Printer print) {
  const Bio bio(BIO_new(BIO_s_mem()));
  LINTEL_CHECK(print(bio.get()) == 1);
  char* pem = nullptr;
  const size_t size = BIO_get_mem_data(bio.get(), &pem);
  return WritePrivateFile(file, {pem, size});
}

// A key is kept across renewals, so that a reload never meets half of a new pair.
absl::StatusOr<PrivateKey> ReadOrMakeKey(const std::filesystem::path& file) {
  if (std::error_code error; std::filesystem::exists(file, error)) return ReadKey(file);
  PrivateKey key(EVP_EC_gen("P-256"));
  RETURN_IF_ERROR(WritePem(file, [&](BIO* bio) {
    return PEM_write_bio_PrivateKey(bio, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  }));
  return key;
}

// In seconds, since a finer clock cannot count to the year 9999.
using Date = std::chrono::sys_seconds;

Date ToDate(const ASN1_TIME* time) {
  std::tm parts{};
  ASN1_TIME_to_tm(time, &parts);
  return Date(std::chrono::seconds(timegm(&parts)));
}

struct Validity {
  static Validity Of(const X509& certificate) {
    return {ToDate(X509_get0_notBefore(&certificate)), ToDate(X509_get0_notAfter(&certificate))};
  }
  bool operator==(const Validity&) const = default;

  Date from, until;
};

// Terminals keep their copy of the authority for good, so its dates must not come from a clock that
// may be wrong. The last is RFC 5280's "no expiry", 9999-12-31 23:59:59.
constexpr Validity kAnyDate{Date(), Date(std::chrono::seconds(253'402'300'799))};

// Either this clock or the one that issued `previous` may be wrong, and terminals go by their own.
// So a renewal also covers the 90 days for which `previous` was issued.
Validity ServerValidity(Date now, const X509* previous) {
  const Validity usual{now - kBackdating, now + kServerLife};
  if (previous == nullptr) return usual;
  const Date until = Validity::Of(*previous).until;
  return {std::min(usual.from, until - kServerLife - kBackdating), std::max(usual.until, until)};
}

// An operator may have put an authority of their own in the folder, which is not ours to change.
bool IsOurs(const X509& authority) {
  const X509_NAME* subject = X509_get_subject_name(&authority);
  std::array<char, 64> name{};
  X509_NAME_get_text_by_NID(subject, NID_commonName, name.data(), name.size());
  return X509_NAME_entry_count(subject) == 1 && std::string_view(name.data()) == kAuthorityName &&
         X509_NAME_cmp(subject, X509_get_issuer_name(&authority)) == 0;
}

absl::StatusOr<std::string> AlternativeNames(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) {
    const bool is_address =
        Owned<ASN1_STRING, ASN1_STRING_free>(a2i_IPADDRESS(name.c_str())) != nullptr;
    const bool is_host =
        !name.empty() && name.size() <= 253 && std::ranges::all_of(name, [](char c) {
          return absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_' || c == '*';
        });
    if (!is_address && !is_host) {
      return InvalidArgument("INVALID_FLAG",
                             fmt::format("--tls-name \"{}\" is neither a host name nor an IP "
                                         "address. Give it without a scheme or port.",
                                         name));
    }
    list += fmt::format("{}{}:{}", list.empty() ? "" : ",", is_address ? "IP" : "DNS", name);
  }
  return list;
}

bool HasNames(const X509& certificate, const std::string& names) {
  const Extension wanted(
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, names.c_str()));
  X509_EXTENSION* held =
      X509_get_ext(&certificate, X509_get_ext_by_NID(&certificate, NID_subject_alt_name, -1));
  return held != nullptr &&
         ASN1_STRING_cmp(X509_EXTENSION_get_data(held), X509_EXTENSION_get_data(wanted.get())) == 0;
}

struct CertificateRequest {
  const char* common_name;
  EVP_PKEY* key;
  Validity validity;
  std::vector<std::pair<int, std::string>> extensions;
};

// With no `issuer` the certificate signs itself.
absl::Status Issue(CertificateRequest request, X509* issuer, EVP_PKEY* issuer_key,
                   const std::filesystem::path& file) {
  const Certificate certificate(X509_new());
  X509* made = certificate.get();
  if (issuer == nullptr) issuer = made;
  uint64_t serial = 0;
  RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial);
  X509_set_version(made, X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), serial | 1);
  ASN1_TIME_set(X509_getm_notBefore(made), request.validity.from.time_since_epoch().count());
  ASN1_TIME_set(X509_getm_notAfter(made), request.validity.until.time_since_epoch().count());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(request.common_name), -1, -1,
                             0);
  X509_set_issuer_name(made, X509_get_subject_name(issuer));
  X509_set_pubkey(made, request.key);

  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, made, nullptr, nullptr, 0);
  request.extensions.emplace_back(NID_subject_key_identifier, "hash");
  // Without "always", a self-signed certificate gets an empty one, which Mbed TLS cannot parse.
  request.extensions.emplace_back(NID_authority_key_identifier,
                                  issuer == made ? "keyid:always" : "keyid");
  for (const auto& [nid, value] : request.extensions) {
    const Extension extension(X509V3_EXT_conf_nid(nullptr, &context, nid, value.c_str()));
    LINTEL_CHECK(extension != nullptr && X509_add_ext(made, extension.get(), -1) == 1);
  }
  LINTEL_CHECK(X509_sign(made, issuer_key, EVP_sha256()) > 0);
  return WritePem(file, [&](BIO* bio) { return PEM_write_bio_X509(bio, made); });
}

}  // namespace

// An authority with other dates is reissued. Its key and name stay, and with them its key
// identifier, so a terminal that holds the earlier file still trusts the server.
absl::Status OwnAuthority::EnsureAuthority() const {
  const CertificateFiles files = authority_files();
  if (std::error_code error; std::filesystem::exists(files.certificate, error)) {
    ASSIGN_OR_RETURN(const Certificate held, ReadCertificate(files.certificate));
    // Without its key the authority cannot be reissued. The next renewal reports that.
    if (Validity::Of(*held) == kAnyDate || !IsOurs(*held) || !CheckCertificateFiles(files).ok()) {
      return absl::OkStatus();
    }
  }
  ASSIGN_OR_RETURN(const PrivateKey key, ReadOrMakeKey(files.key));
  return Issue({kAuthorityName,
                key.get(),
                kAnyDate,
                {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                 {NID_key_usage, "critical,keyCertSign,cRLSign"}}},
               nullptr, key.get(), files.certificate);
}

absl::StatusOr<bool> OwnAuthority::Renew(Time now) const {
  ASSIGN_OR_RETURN(const std::string names, AlternativeNames(names_));
  RETURN_IF_ERROR(MakeFolder(folder_));
  RETURN_IF_ERROR(EnsureAuthority());
  ASSIGN_OR_RETURN(const Certificate authority, ReadCertificate(authority_certificate()));

  const CertificateFiles files = server_files();
  const Date date = std::chrono::floor<std::chrono::seconds>(now);
  const Certificate held = ReadCertificate(files.certificate).value_or(nullptr);
  if (held && Validity::Of(*held).from <= date &&
      Validity::Of(*held).until > date + kRenewalWindow && HasNames(*held, names) &&
      X509_verify(held.get(), X509_get0_pubkey(authority.get())) == 1 &&
      CheckCertificateFiles(files).ok()) {
    return false;
  }
  RETURN_IF_ERROR(CheckCertificateFiles(authority_files()));
  ASSIGN_OR_RETURN(const PrivateKey authority_key, ReadKey(authority_files().key));
  ASSIGN_OR_RETURN(const PrivateKey key, ReadOrMakeKey(files.key));
  RETURN_IF_ERROR(Issue({"Lintel server",
                         key.get(),
                         ServerValidity(date, held.get()),
                         {{NID_basic_constraints, "critical,CA:FALSE"},
                          {NID_key_usage, "critical,digitalSignature"},
                          {NID_ext_key_usage, "serverAuth"},
                          {NID_subject_alt_name, names}}},
                        authority.get(), authority_key.get(), files.certificate));
  return true;
}

absl::StatusOr<Time> ExpiryOf(const std::filesystem::path& certificate) {
  ASSIGN_OR_RETURN(const Certificate read, ReadCertificate(certificate));
  return Time(Validity::Of(*read).until);
}

absl::Status CopyCertificate(const std::filesystem::path& original,
                             const std::filesystem::path& copy) {
  ASSIGN_OR_RETURN(const Certificate certificate, ReadCertificate(original));
  if (const absl::StatusOr<Certificate> held = ReadCertificate(copy);
      held.ok() && X509_cmp(held->get(), certificate.get()) == 0) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(MakeFolder(copy.parent_path()));
  return WritePem(copy, [&](BIO* bio) { return PEM_write_bio_X509(bio, certificate.get()); });
}

absl::Status CheckCertificateFiles(const CertificateFiles& files) {
  ASSIGN_OR_RETURN(const Certificate certificate, ReadCertificate(files.certificate));
  ASSIGN_OR_RETURN(const PrivateKey key, ReadKey(files.key));
  if (X509_check_private_key(certificate.get(), key.get()) == 1) return absl::OkStatus();
  return Unusable(files.key, fmt::format("the key of {}", files.certificate.string()));
}

absl::StatusOr<Pems> ReadPems(const CertificateFiles& files,
                              const std::filesystem::path& client_ca) {
  Pems pems;
  ASSIGN_OR_RETURN(pems.certificate, ReadSmallFile(files.certificate));
  ASSIGN_OR_RETURN(pems.key, ReadSmallFile(files.key));
  if (!client_ca.empty()) {
    ASSIGN_OR_RETURN(pems.client_ca, ReadSmallFile(client_ca));
  }
  return pems;
}

bool UseCertificateFiles(ssl_st* connection, const CertificateFiles& files) {
  const absl::StatusOr<PrivateKey> key = ReadKey(files.key);
  return key.ok() && SSL_use_certificate_chain_file(connection, files.certificate.c_str()) == 1 &&
         SSL_use_PrivateKey(connection, key->get()) == 1;
}

}  // namespace lintel
