#include "server/runtime/address.h"

#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <fmt/core.h>

namespace lintel {

absl::StatusOr<Address> Address::Parse(std::string_view flag, const std::string& text) {
  const size_t colon = text.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(text.substr(colon + 1), &port) || port == 0 || port > 65535) {
    return InvalidArgument("INVALID_FLAG",
                           fmt::format("{} is \"{}\". Give a host and a port, such as "
                                       "127.0.0.1:50051, or 0.0.0.0:50051 for every interface.",
                                       flag, text));
  }
  const bool bracketed = text.front() == '[' && text[colon - 1] == ']';
  return Address{std::string(flag), text,
                 bracketed ? text.substr(1, colon - 2) : text.substr(0, colon),
                 static_cast<uint16_t>(port)};
}

bool Address::IsLoopback() const {
  in_addr v4{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "::1" || host == "localhost";
}

absl::Status Address::CannotListen() const {
  return FailedPrecondition(
      "CANNOT_LISTEN", fmt::format("Cannot listen on {}: the port is in use, or the address is "
                                   "not this machine's. Stop the other server, or change {}.",
                                   text, flag));
}

}  // namespace lintel
