#pragma once

#include <unistd.h>

#include <string>
#include <utility>
#include <vector>

#include "server/net/address.h"

namespace lintel {

// Owns a file descriptor, or none if the number is negative.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.Release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (valid()) close(number_);
  }

  bool valid() const { return number_ >= 0; }
  int get() const { return number_; }
  int Release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

// Non-blocking sockets, one for each of the host's addresses that this machine has. Both 0.0.0.0
// and :: mean every interface, of IPv4 and of IPv6.
absl::StatusOr<std::vector<Descriptor>> Listen(const Address& address);

// The other end of a connection.
struct Peer {
  // The port is 0 if the connection has ended.
  static Peer Of(int socket);
  auto operator<=>(const Peer&) const = default;

  std::string host;  // In digits, with neither brackets nor a zone. IPv4 is never mapped to IPv6.
  uint16_t port = 0;
};

// How many descriptors this process may have.
size_t DescriptorLimit();

// Services usually start with a soft limit of 1,024, far below their hard one.
void RaiseDescriptorLimit();

}  // namespace lintel
