#include "client/connection.h"

#include <absl/random/random.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/tls_credentials_options.h>

#include <algorithm>
#include <fstream>
#include <future>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "client/status.h"

namespace lintel::client {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(50);
constexpr absl::Duration kLongestPause = absl::Seconds(2);
constexpr int kMaxReplyBytes = 64 << 20;
constexpr size_t kMaxPemBytes = 1 << 20;
constexpr const char* kNotPinned = "not the pinned certificate";

// Accepts one certificate. TLS has already made the server prove that it holds the key.
class PinVerifier final : public grpc::experimental::ExternalCertificateVerifier {
 public:
  explicit PinVerifier(std::string_view pem) : pinned_(FirstCertificate(pem)) {}

  bool Verify(grpc::experimental::TlsCustomVerificationCheckRequest* request,
              std::function<void(grpc::Status)> /*later*/, grpc::Status* verdict) override {
    const grpc::string_ref presented = request->peer_cert();
    if (pinned_.empty() || FirstCertificate({presented.data(), presented.size()}) != pinned_) {
      *verdict = {grpc::StatusCode::UNAUTHENTICATED, kNotPinned};
    }
    return true;
  }
  void Cancel(grpc::experimental::TlsCustomVerificationCheckRequest* /*request*/) override {}

 private:
  // Without whitespace, since programs wrap PEM lines differently.
  static std::string FirstCertificate(std::string_view pem) {
    pem = pem.substr(0, pem.find("-----END CERTIFICATE"));
    std::string text(pem.substr(std::min(pem.find("-----BEGIN CERTIFICATE"), pem.size())));
    std::erase_if(text, absl::ascii_isspace);
    return text;
  }

  const std::string pinned_;
};

// `pems.pem_root_certs` holds the pinned certificate.
std::shared_ptr<grpc::ChannelCredentials> PinnedCredentials(
    const grpc::SslCredentialsOptions& pems) {
  std::vector<grpc::experimental::IdentityKeyCertPair> identity;
  if (!pems.pem_cert_chain.empty()) identity.push_back({pems.pem_private_key, pems.pem_cert_chain});
  grpc::experimental::TlsChannelCredentialsOptions tls;
  tls.set_certificate_provider(std::make_shared<grpc::experimental::StaticDataCertificateProvider>(
      pems.pem_root_certs, identity));
  tls.watch_root_certs();
  if (!identity.empty()) tls.watch_identity_key_cert_pairs();
  tls.set_verify_server_certs(false);
  tls.set_check_call_host(false);
  tls.set_certificate_verifier(PinVerifier::Create<PinVerifier>(pems.pem_root_certs));
  return grpc::experimental::TlsCredentials(tls);
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> TlsCredentials(const Options& options) {
  const bool pinned = options.ca_file.empty() && !options.pinned_cert_file.empty();
  grpc::SslCredentialsOptions tls;
  for (const auto& [path, marker, what, pem] :
       {std::tuple{pinned ? options.pinned_cert_file : options.ca_file, "CERTIFICATE-----",
                   pinned ? "the server's certificate" : "a CA certificate", &tls.pem_root_certs},
        std::tuple{options.cert_file, "CERTIFICATE-----", "a certificate", &tls.pem_cert_chain},
        std::tuple{options.key_file, "PRIVATE KEY-----", "a private key", &tls.pem_private_key}}) {
    if (path.empty()) continue;
    std::ifstream file(path, std::ios::binary);
    pem->resize(kMaxPemBytes);
    pem->resize(file.read(pem->data(), kMaxPemBytes).gcount());
    if (!absl::StrContains(*pem, marker)) {
      return WithReason(
          absl::InvalidArgumentError(absl::StrCat("Cannot read ", what, " from ", path,
                                                  ". Name a PEM file that you may read.")),
          "BAD_TLS_OPTIONS");
    }
  }
  return pinned ? PinnedCredentials(tls) : grpc::SslCredentials(tls);
}

// A remedy for a failed connection. gRPC gives the cause only in the text of its error.
std::string ConnectionAdvice(Transport transport, const std::string& detail) {
  if (absl::StrContains(detail, "Connection refused")) {
    return "No server listens there. Start it, or check the address.";
  }
  if (absl::StrContains(detail, "DNS resolution failed")) return "Check the host's name.";
  if (transport != Transport::kTls) {
    return "Either the server went away, or it speaks TLS and you must give its CA file.";
  }
  if (absl::StrContains(detail, "empty address list")) {
    return "The TLS files are damaged, or the certificate and the key do not belong together.";
  }
  if (absl::StrContains(detail, kNotPinned)) {
    return "Its certificate is not the pinned one. Give the present one, or its CA file.";
  }
  if (absl::StrContains(detail, "not in peer certificate")) {
    return "Its certificate is for other names. Use one of them, or add this one to the server's "
           "--tls-name.";
  }
  if (absl::StrContains(detail, "handshake failed")) {
    return "TLS failed. Give the CA file of this very server, or none if it speaks plaintext.";
  }
  return "Check that the server is up and speaks TLS, and whether it requires a client "
         "certificate.";
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Connection>> Connection::Open(const Options& options) {
  const absl::StatusOr<Transport> transport = TransportFor(options);
  if (!transport.ok()) return transport.status();
  const auto credentials =
      *transport == Transport::kTls ? TlsCredentials(options) : grpc::InsecureChannelCredentials();
  if (!credentials.ok()) return credentials.status();

  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxReplyBytes);
  // Otherwise $http_proxy would carry a plaintext token off this machine.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // By default channels share connections, and a new Client would inherit another's backoff.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // By default a door would wait up to two minutes to notice that its server is back.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Keepalive pings detect a dead link while a stream is idle.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return std::make_shared<const Connection>(
      options, *transport,
      grpc::CreateCustomChannel("dns:///" + options.address, *credentials, arguments));
}

Connection::Connection(Options options, Transport transport,
                       const std::shared_ptr<grpc::Channel>& channel)
    : options_(std::move(options)),
      transport_(transport),
      faces_(v1::FaceService::NewStub(channel)),
      admin_(v1::AdminService::NewStub(channel)) {}

void Connection::Authorize(grpc::ClientContext& context) const {
  context.AddMetadata("authorization", "Bearer " + options_.token);
}

absl::Status Connection::ToStatus(const grpc::Status& status,
                                  const grpc::ClientContext& context) const {
  if (status.ok()) return absl::OkStatus();
  absl::Status plain(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  const auto& trailers = context.GetServerTrailingMetadata();
  if (const auto reason = trailers.find("lintel-reason"); reason != trailers.end()) {
    return WithReason(plain, {reason->second.begin(), reason->second.end()});
  }
  if (absl::IsDeadlineExceeded(plain)) return TimeoutError();
  if (!absl::IsUnavailable(plain)) return plain;
  return WithReason(
      absl::UnavailableError(absl::StrCat("Cannot reach ", options_.address, ". ",
                                          ConnectionAdvice(transport_, status.error_message()),
                                          " (gRPC: ", status.error_message(), ")")),
      "SERVER_UNREACHABLE");
}

absl::Status Connection::TimeoutError() const {
  return WithReason(
      absl::DeadlineExceededError(absl::StrCat(
          options_.address, " did not answer within ", absl::FormatDuration(options_.timeout),
          ". Check the server, or allow a longer timeout. A write may still have been made.")),
      "TIMED_OUT");
}

absl::Status Connection::Retry(absl::FunctionRef<absl::Status()> attempt,
                               const bool& repeatable) const {
  const absl::Time give_up = absl::Now() + std::min(options_.retry_for, options_.timeout);
  for (absl::Duration pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    absl::Status status = attempt();
    if (!absl::IsUnavailable(status) || !repeatable) return status;
    // Jitter, so that doors which failed together do not all retry at the same moment.
    const absl::Duration wait = pause * absl::Uniform(absl::BitGen(), 0.5, 1.0);
    if (absl::Now() + wait >= give_up) return status;
    absl::SleepFor(wait);
  }
}

bool Connection::RunWithTimeout(grpc::ClientContext& context,
                                absl::FunctionRef<void()> step) const {
  // The future's destructor waits for the step, which a cancellation ends.
  const std::future<void> done = std::async(std::launch::async, step);
  if (done.wait_until(absl::ToChronoTime(absl::Now() + options_.timeout)) ==
      std::future_status::ready) {
    return true;
  }
  context.TryCancel();
  return false;
}

}  // namespace lintel::client
