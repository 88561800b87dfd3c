#include "server/http/http_port.h"

#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <functional>

#include "server/http/errors.h"
#include "server/http/router.h"

namespace lintel {
namespace {

// The memory for one token's request bodies that are not parsed yet. All tokens together get a
// third more.
constexpr size_t kMaxBodyBytes = size_t{144} << 20;
constexpr std::chrono::seconds kHandshakeTimeout(10);
// Longer than the minute for which proxies keep an idle connection.
constexpr std::chrono::seconds kIdleTimeout(75);
constexpr std::chrono::seconds kClosingGrace(5);

}  // namespace

HttpPort::HttpPort(Runtime& runtime, std::vector<Descriptor> listeners, Options options)
    : runtime_(runtime),
      options_(std::move(options)),
      connections_(options_.limits),
      bodies_(kMaxBodyBytes),
      stopping_(eventfd(0, EFD_CLOEXEC)) {
  acceptor_.emplace(std::move(listeners), connections_, std::bind_front(&HttpPort::Start, this));
}

void HttpPort::Start(Descriptor socket) {
  const std::scoped_lock lock(mutex_);
  clients_.remove_if([](const Client& client) { return !client.socket.valid(); });
  Client& client = clients_.emplace_back(std::move(socket));
  try {
    client.thread = std::jthread(&HttpPort::Run, this, std::ref(client));
  } catch (const std::system_error&) {
    // The machine is short of threads. The client can try again.
    shutdown(client.socket.get(), SHUT_RDWR);
    clients_.pop_back();
    connections_.DropOneAnonymous();
  }
}

void HttpPort::Run(Client& client) {
  {
    ClientSocket socket(client.socket.get(), stopping_.get());
    Serve(socket, Peer::Of(client.socket.get()));
    // Closing is not enough, as `connections_` holds the socket too.
    socket.Abort();
  }
  const std::scoped_lock lock(mutex_);
  client.socket = Descriptor();
  client_left_.notify_all();
}

void HttpPort::Serve(ClientSocket& socket, const Peer& peer) {
  const auto from_now = [](auto timeout) { return ClientSocket::Clock::now() + timeout; };
  std::string unparsed;
  if (options_.tls) {
    // The certificate files are read only once the client has sent something.
    if (!socket.AwaitBytes(from_now(kIdleTimeout))) return;
    const auto handshake = socket.StartTls(options_.tls->NewSession(), from_now(kHandshakeTimeout));
    if (handshake == ClientSocket::Handshake::kPlainHttp) {
      Exchange(socket, unparsed)
          .Respond(ErrorResponse(InvalidArgument(
              "TLS_REQUIRED", "This port speaks TLS. Begin its address with https://.")));
    }
    if (handshake != ClientSocket::Handshake::kDone) return socket.Linger();
  }
  while (!unparsed.empty() || socket.AwaitBytes(from_now(kIdleTimeout))) {
    Exchange exchange(socket, unparsed);
    if (const absl::Status status = exchange.ReadHeader(); status.ok()) {
      Connections::Call on_connection(connections_, peer);
      RouteHttpRequest({runtime_, bodies_, on_connection, exchange}, options_.host_names);
    } else if (absl::IsCancelled(status)) {
      return;
    } else {
      exchange.Respond(ErrorResponse(status));
    }
    if (!exchange.MayContinue()) return socket.Linger();
  }
}

void HttpPort::BeginToClose() {
  acceptor_->Stop();
  eventfd_write(stopping_.get(), 1);
  end_of_grace_ = std::chrono::steady_clock::now() + kClosingGrace;
}

void HttpPort::Close() {
  const auto all_left = [this] {
    return std::ranges::none_of(clients_,
                                [](const Client& client) { return client.socket.valid(); });
  };
  std::unique_lock lock(mutex_);
  client_left_.wait_until(lock, end_of_grace_, all_left);
  for (const Client& client : clients_) shutdown(client.socket.get(), SHUT_RDWR);
  client_left_.wait(lock, all_left);
  clients_.clear();
}

}  // namespace lintel
