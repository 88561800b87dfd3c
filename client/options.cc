#include "client/options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>

#include "client/status.h"

namespace lintel::client {
namespace {

constexpr size_t kMaxTokenBytes = 1024;

absl::Status BadOption(const char* reason, const std::string& message) {
  return WithReason(absl::InvalidArgumentError(message), reason);
}

// Fails for anything but host:port. Names are not resolved: one that points to this machine today
// may not tomorrow.
absl::StatusOr<bool> IsLoopback(const std::string& address) {
  const size_t colon = address.rfind(':');
  const std::string host = address.substr(0, colon);
  int port = 0;
  if (colon != std::string::npos && absl::SimpleAtoi(address.substr(colon + 1), &port) &&
      port > 0 && port <= 65535 && !host.empty()) {
    if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1) {
      return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    }
    if (in6_addr v6{}; host.starts_with('[') && host.ends_with(']') &&
                       inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &v6) == 1) {
      return IN6_IS_ADDR_LOOPBACK(&v6) != 0;
    }
    if (std::ranges::all_of(
            host, [](char c) { return absl::ascii_isalnum(c) || absl::StrContains("-._", c); })) {
      return absl::EqualsIgnoreCase(host, "localhost");
    }
  }
  return BadOption("BAD_ADDRESS", "\"" + address +
                                      "\" is not a server's address. Write host:port, such as "
                                      "127.0.0.1:50051 or [::1]:50051.");
}

}  // namespace

absl::StatusOr<Transport> TransportFor(const Options& options) {
  // gRPC aborts on metadata that is not printable ASCII.
  if (options.token.empty() || options.token.size() > kMaxTokenBytes ||
      !std::ranges::all_of(options.token, absl::ascii_isgraph)) {
    return BadOption("BAD_TOKEN",
                     "That is not a token. A token is one word, as in the server's admin.token.");
  }
  if (options.timeout <= absl::ZeroDuration()) {
    return BadOption("BAD_TIMEOUT", "The timeout must be more than zero.");
  }
  if (options.cert_file.empty() != options.key_file.empty()) {
    return BadOption("BAD_TLS_OPTIONS", "Give a client certificate together with its key.");
  }
  const bool tls_files = !options.ca_file.empty() || !options.cert_file.empty();
  if (tls_files && options.plaintext) {
    return BadOption("BAD_TLS_OPTIONS", "Give either TLS files or plaintext, not both.");
  }
  const absl::StatusOr<bool> loopback = IsLoopback(options.address);
  if (!loopback.ok()) return loopback.status();
  if (tls_files || (!options.pinned_cert_file.empty() && !options.plaintext))
    return Transport::kTls;
  if (*loopback) return Transport::kLoopback;
  return options.plaintext ? Transport::kPlaintext : Transport::kTls;
}

}  // namespace lintel::client
