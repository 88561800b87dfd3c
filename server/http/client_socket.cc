#include "server/http/client_socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace lintel {
namespace {

// This gives a thread a tenth of a worker's CPU share.
constexpr int kBulkNiceness = 10;
constexpr std::chrono::seconds kLinger(2);
// Keepalive probes find a client that has lost power, whose watch of the audit log would never end.
constexpr int kKeepAliveSeconds = 30;
constexpr int kKeepAliveProbes = 2;

void SetOption(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof value);
}

}  // namespace

void YieldToDoors() { setpriority(PRIO_PROCESS, gettid(), kBulkNiceness); }

ClientSocket::ClientSocket(int socket, int stopping) : socket_(socket), stopping_(stopping) {
  SetOption(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  SetOption(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  SetOption(socket, IPPROTO_TCP, TCP_KEEPIDLE, kKeepAliveSeconds);
  SetOption(socket, IPPROTO_TCP, TCP_KEEPINTVL, kKeepAliveSeconds / kKeepAliveProbes);
  SetOption(socket, IPPROTO_TCP, TCP_KEEPCNT, kKeepAliveProbes);
}

bool ClientSocket::Await(short events, Clock::time_point deadline, bool until_stopping) const {
  std::array<pollfd, 2> waits = {{{socket_, events}, {until_stopping ? stopping_ : -1, POLLIN}}};
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left.count() <= 0) return false;
    if (poll(waits.data(), waits.size(), static_cast<int>(left.count())) > 0)
      return waits[0].revents != 0;
  }
}

// After a read or a write that moved nothing: waits until it is worth trying again.
bool ClientSocket::MayRetry(int result, short events, Clock::time_point deadline) const {
  if (!tls_) return result < 0 && (errno == EAGAIN || errno == EINTR) && Await(events, deadline);
  const int error = SSL_get_error(tls_.get(), result);
  return (error == SSL_ERROR_WANT_READ && Await(POLLIN, deadline)) ||
         (error == SSL_ERROR_WANT_WRITE && Await(POLLOUT, deadline));
}

ClientSocket::Handshake ClientSocket::StartTls(TlsSession session, Clock::time_point deadline) {
  if (!session) return Handshake::kFailed;
  tls_ = std::move(session);
  SSL_set_fd(tls_.get(), socket_);
  while (true) {
    ERR_clear_error();
    const int result = SSL_accept(tls_.get());
    if (result == 1) return Handshake::kDone;
    if (!MayRetry(result, POLLIN, deadline)) break;
  }
  tls_.reset();
  return ERR_GET_REASON(ERR_peek_error()) == SSL_R_HTTP_REQUEST ? Handshake::kPlainHttp
                                                                : Handshake::kFailed;
}

bool ClientSocket::IsCertifiedFor(const std::string& host) const {
  return tls_ && X509_check_host(SSL_get_certificate(tls_.get()), host.data(), host.size(), 0,
                                 nullptr) == 1;
}

bool ClientSocket::AwaitBytes(Clock::time_point deadline) {
  return (tls_ && SSL_has_pending(tls_.get()) == 1) ||
         Await(POLLIN, deadline, /*until_stopping=*/true);
}

size_t ClientSocket::Read(std::span<char> into, Clock::time_point deadline) {
  while (Clock::now() < deadline) {
    if (tls_) ERR_clear_error();
    const int result = tls_ ? SSL_read(tls_.get(), into.data(), static_cast<int>(into.size()))
                            : static_cast<int>(recv(socket_, into.data(), into.size(), 0));
    if (result > 0) return result;
    if (!MayRetry(result, POLLIN, deadline)) break;
  }
  return 0;
}

bool ClientSocket::Write(std::string_view bytes, Clock::time_point deadline) {
  while (!bytes.empty()) {
    if (tls_) ERR_clear_error();
    const int result = tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()))
                            : static_cast<int>(send(socket_, bytes.data(), bytes.size(), 0));
    if (result > 0) {
      bytes.remove_prefix(result);
    } else if (!MayRetry(result, POLLOUT, deadline)) {
      return false;
    }
  }
  return true;
}

bool ClientSocket::HasHungUp() const {
  pollfd wait{socket_, POLLRDHUP};
  return poll(&wait, 1, 0) > 0;
}

void ClientSocket::Linger() {
  YieldToDoors();
  if (tls_) SSL_shutdown(tls_.get());
  tls_.reset();
  shutdown(socket_, SHUT_WR);
  const Clock::time_point deadline = Clock::now() + kLinger;
  // With MSG_TRUNC, TCP drops the bytes without copying them.
  std::array<char, 64 << 10> unused;
  while (Await(POLLIN, deadline, /*until_stopping=*/true) &&
         recv(socket_, unused.data(), unused.size(), MSG_TRUNC) > 0) {
  }
}

void ClientSocket::Abort() const { shutdown(socket_, SHUT_RDWR); }

}  // namespace lintel
