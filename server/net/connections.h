#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "server/net/sockets.h"

namespace lintel {

// Bounds the connections of one port, whatever protocol it speaks. Thread-safe.
//
// A connection is anonymous until one of its calls has shown a valid token. Anonymous connections
// are dropped when they idle, and to make room, so a new connection is never turned away and a
// flood of them cannot displace a door. The host or token with the most connections loses its least
// recently used.
//
// The library that serves a connection closes its descriptor without notice. So this class holds a
// second one, through which it can safely watch and end the connection.
class Connections {
  struct Connection;

 public:
  using Clock = std::chrono::steady_clock;
  static constexpr size_t kDescriptorsEach = 2;

  struct Limits {
    size_t total = 0;
    size_t with_token = 0;  // Fewer than `total`, which leaves room for newcomers.
    size_t anonymous = 1024;
    size_t anonymous_calls = 1024;  // Open at once, on all anonymous connections.
    // The bytes that all anonymous connections may have received, each since it last began a call.
    // A library may buffer a header whole.
    uint64_t anonymous_bytes = uint64_t{64} << 20;
    // An anonymous connection is dropped this long after it came or last began a call. Pings and
    // open streams do not count.
    Clock::duration idle = std::chrono::seconds(30);
  };

  // Registers one call on its connection, for as long as this object lives.
  class Call {
   public:
    Call(Connections& connections, const Peer& peer);
    ~Call();
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

    // The call's token is valid, so the connection is no longer anonymous. Only a hash of the token
    // is kept.
    void ShowToken(std::string_view token);
    // What the whole connection has received, by the kernel's count. 0 once it has been dropped.
    uint64_t BytesReceived() const;
    const Peer& peer() const { return peer_; }

   private:
    Connections& connections_;
    const Peer peer_;
    std::shared_ptr<Connection> connection_;
  };

  explicit Connections(const Limits& limits);

  // Registers an accepted socket, which stays the caller's. On false, the caller must close it.
  [[nodiscard]] bool Add(int socket);
  // Forgets the connections that have ended, and drops anonymous ones that are idle or have sent
  // too much. Call it several times a second.
  void Sweep(Clock::time_point now = Clock::now());
  // For when descriptors run short.
  void DropOneAnonymous();

  struct Counts {
    size_t anonymous = 0, with_token = 0;
  };
  Counts counts() const;
  const Limits& limits() const { return limits_; }

 private:
  using Group = std::map<Peer, std::shared_ptr<Connection>>;

  // These need the mutex.
  void ForgetEnded();
  void Drop(Connection& connection);
  void DropFromLargestHolder(const Group& group);

  const Limits limits_;
  const Descriptor hang_ups_;  // An epoll set.
  mutable std::mutex mutex_;
  Group anonymous_, with_token_;
  size_t anonymous_calls_ = 0;
};

// The ports' shares of the process's descriptors. A quarter stays free for the store and for files.
struct PortLimits {
  PortLimits(size_t descriptors, bool serves_http);

  Connections::Limits api, http, probes;
};

}  // namespace lintel
