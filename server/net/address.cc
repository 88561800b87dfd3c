#include "server/net/address.h"

#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <fmt/core.h>

namespace lintel {

absl::StatusOr<Address> Address::Parse(std::string_view flag, const std::string& text) {
  const size_t colon = text.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || colon == 0 || text.find('/') != std::string::npos ||
      !absl::SimpleAtoi(text.substr(colon + 1), &port) || port == 0 || port > 65535) {
    return InvalidArgument("INVALID_FLAG",
                           fmt::format("{} is \"{}\". Give a host and a port, such as "
                                       "127.0.0.1:50051, or 0.0.0.0:50051 for every interface.",
                                       flag, text));
  }
  std::string_view host = std::string_view(text).substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return Address{std::string(flag), text, std::string(host), static_cast<uint16_t>(port)};
}

bool Address::IsLoopback() const {
  in_addr v4{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "::1" || host == "localhost";
}

bool Address::IsWildcard() const {
  in6_addr v6{};
  return host == "0.0.0.0" ||
         (inet_pton(AF_INET6, host.c_str(), &v6) == 1 && IN6_IS_ADDR_UNSPECIFIED(&v6));
}

absl::Status Address::CannotListen() const {
  return FailedPrecondition(
      "CANNOT_LISTEN", fmt::format("Cannot listen on {}: the port is in use, or the address is "
                                   "not this machine's. Stop the other server, or change {}.",
                                   text, flag));
}

}  // namespace lintel
