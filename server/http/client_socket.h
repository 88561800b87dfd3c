#pragma once

#include <chrono>
#include <span>
#include <string>
#include <string_view>

#include "server/http/tls.h"

namespace lintel {

// Lowers the calling thread's priority permanently, so that a large upload does not slow doors.
void YieldToDoors();

// One client's bytes, with or without TLS. Each method blocks, and none past a deadline. For one
// thread, except Abort.
class ClientSocket {
 public:
  using Clock = std::chrono::steady_clock;

  // The socket is non-blocking, and stays the caller's. `stopping` becomes readable when the server
  // stops.
  ClientSocket(int socket, int stopping);

  enum class Handshake { kDone, kFailed, kPlainHttp };
  // After kPlainHttp, the socket goes on without TLS.
  Handshake StartTls(TlsSession session, Clock::time_point deadline);
  bool has_tls() const { return tls_ != nullptr; }
  // Whether the server's certificate on this connection is valid for this host name.
  bool IsCertifiedFor(const std::string& host) const;

  // Waits for a next request to begin. False if none does, or if the server stops.
  bool AwaitBytes(Clock::time_point deadline);
  // 0 once the client has gone or the deadline has passed.
  size_t Read(std::span<char> into, Clock::time_point deadline);
  // False if the client has gone, or has not taken it all by the deadline.
  bool Write(std::string_view bytes, Clock::time_point deadline);
  // Does not block.
  bool HasHungUp() const;

  // Ends the output, and for a moment discards what the client still sends. Closing with bytes
  // unread would reset the connection, and the client might never see its answer.
  void Linger();
  // Makes whatever is under way fail. Safe on any thread.
  void Abort() const;

 private:
  bool Await(short events, Clock::time_point deadline, bool until_stopping = false) const;
  bool MayRetry(int result, short events, Clock::time_point deadline) const;

  const int socket_, stopping_;
  TlsSession tls_;
};

}  // namespace lintel
