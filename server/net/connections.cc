#include "server/net/connections.h"

#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <span>
#include <unordered_map>
#include <vector>

namespace lintel {

struct Connections::Connection {
  uint64_t BytesReceived() const {
    tcp_info info{};
    socklen_t size = sizeof info;
    getsockopt(socket.get(), IPPROTO_TCP, TCP_INFO, &info, &size);
    return info.tcpi_bytes_received;
  }

  Peer peer;
  Descriptor socket;  // Invalid once dropped.
  // The hash of its token, or while it is anonymous of its host.
  size_t holder = 0;
  bool anonymous = true;
  Clock::time_point last_call;
  uint64_t bytes_at_last_call = 0;
  size_t open_calls = 0;
};

Connections::Connections(const Limits& limits)
    : limits_(limits), hang_ups_(epoll_create1(EPOLL_CLOEXEC)) {
  LINTEL_CHECK(limits.with_token < limits.total);
}

bool Connections::Add(int socket) {
  const Peer peer = Peer::Of(socket);
  const auto added = std::make_shared<Connection>(
      Connection{.peer = peer,
                 .socket = Descriptor(fcntl(socket, F_DUPFD_CLOEXEC, 0)),
                 .holder = std::hash<std::string>()(peer.host),
                 .last_call = Clock::now()});
  const std::scoped_lock lock(mutex_);
  ForgetEnded();
  // Calls find their connection by its peer, so a second connection from the same host and port is
  // refused. That can happen if it is to another address of this machine.
  if (peer.port == 0 || anonymous_.contains(peer) || with_token_.contains(peer)) return false;
  // With no events asked for, epoll reports only errors and sockets that are shut both ways.
  epoll_event watch{.data = {.ptr = added.get()}};
  if (epoll_ctl(hang_ups_.get(), EPOLL_CTL_ADD, added->socket.get(), &watch) != 0) return false;
  if (anonymous_.size() >= std::min(limits_.anonymous, limits_.total - with_token_.size())) {
    DropFromLargestHolder(anonymous_);
  }
  anonymous_.emplace(peer, added);
  return true;
}

void Connections::Sweep(Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  ForgetEnded();
  std::vector<std::pair<uint64_t, Connection*>> senders;
  uint64_t total = 0;
  for (auto next = anonymous_.begin(); next != anonymous_.end();) {
    Connection& connection = *(next++)->second;
    if (now - connection.last_call >= limits_.idle) {
      Drop(connection);
    } else {
      senders.emplace_back(connection.BytesReceived() - connection.bytes_at_last_call, &connection);
      total += senders.back().first;
    }
  }
  std::ranges::sort(senders);
  for (; total > limits_.anonymous_bytes; senders.pop_back()) {
    total -= senders.back().first;
    Drop(*senders.back().second);
  }
}

void Connections::DropOneAnonymous() {
  const std::scoped_lock lock(mutex_);
  DropFromLargestHolder(anonymous_);
}

Connections::Counts Connections::counts() const {
  const std::scoped_lock lock(mutex_);
  return {anonymous_.size(), with_token_.size()};
}

void Connections::ForgetEnded() {
  std::array<epoll_event, 64> events{};
  int ended = 0;
  while ((ended = epoll_wait(hang_ups_.get(), events.data(), events.size(), 0)) > 0) {
    for (const epoll_event& event : std::span(events).first(ended)) {
      Drop(*static_cast<Connection*>(event.data.ptr));
    }
  }
}

void Connections::Drop(Connection& connection) {
  epoll_ctl(hang_ups_.get(), EPOLL_CTL_DEL, connection.socket.get(), nullptr);
  shutdown(connection.socket.get(), SHUT_RDWR);
  connection.socket = Descriptor();
  if (connection.anonymous) anonymous_calls_ -= connection.open_calls;
  Group& group = connection.anonymous ? anonymous_ : with_token_;
  group.erase(group.find(connection.peer));
}

void Connections::DropFromLargestHolder(const Group& group) {
  if (group.empty()) return;
  std::unordered_map<size_t, size_t> held;
  for (const auto& [peer, connection] : group) ++held[connection->holder];
  const auto rank = [&held](const Group::value_type& entry) {
    return std::pair(held[entry.second->holder], -entry.second->last_call.time_since_epoch());
  };
  Drop(*std::ranges::max_element(group, {}, rank)->second);
}

Connections::Call::Call(Connections& connections, const Peer& peer)
    : connections_(connections), peer_(peer) {
  const std::scoped_lock lock(connections.mutex_);
  for (const Group* group : {&connections.with_token_, &connections.anonymous_}) {
    if (const auto found = group->find(peer); found != group->end()) connection_ = found->second;
  }
  if (!connection_) return;
  connection_->last_call = Clock::now();
  ++connection_->open_calls;
  if (!connection_->anonymous) return;
  connection_->bytes_at_last_call = connection_->BytesReceived();
  if (++connections.anonymous_calls_ > connections.limits_.anonymous_calls) {
    const auto calls = [](const Group::value_type& entry) {
      return std::pair(entry.second->open_calls, -entry.second->last_call.time_since_epoch());
    };
    connections.Drop(*std::ranges::max_element(connections.anonymous_, {}, calls)->second);
  }
}

Connections::Call::~Call() {
  const std::scoped_lock lock(connections_.mutex_);
  if (!connection_ || !connection_->socket.valid()) return;
  --connection_->open_calls;
  if (connection_->anonymous) --connections_.anonymous_calls_;
}

void Connections::Call::ShowToken(std::string_view token) {
  const std::scoped_lock lock(connections_.mutex_);
  if (!connection_ || !connection_->socket.valid() || !connection_->anonymous) return;
  connection_->anonymous = false;
  connection_->holder = std::hash<std::string_view>()(token);
  connections_.anonymous_calls_ -= connection_->open_calls;
  connections_.with_token_.insert(connections_.anonymous_.extract(peer_));
  if (connections_.with_token_.size() > connections_.limits_.with_token) {
    connections_.DropFromLargestHolder(connections_.with_token_);
  }
}

uint64_t Connections::Call::BytesReceived() const {
  const std::scoped_lock lock(connections_.mutex_);
  return connection_ ? connection_->BytesReceived() : 0;
}

PortLimits::PortLimits(size_t descriptors, bool serves_http) {
  const size_t connections =
      std::max<size_t>(descriptors / 4 * 3 / Connections::kDescriptorsEach, 8);
  probes.total = std::min<size_t>(connections / 8, 256);
  // Fewer than for gRPC, since each has a thread.
  http.total = serves_http ? std::min<size_t>(connections / 4, 1280) : 0;
  http.with_token = http.total * 4 / 5;
  api.total = std::min<size_t>(connections - probes.total - http.total, 5120);
  api.with_token = api.total - api.total / 5;
}

}  // namespace lintel
