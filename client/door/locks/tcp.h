#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>

namespace lintel::door {

// Makes close() reset the connection. After an ordinary close, the kernel resends unacknowledged
// data for minutes, so an unlock written while a cable was out would arrive when it is plugged in.
inline void DiscardUnsentOnClose(int socket, bool discard = true) {
  const linger option{.l_onoff = discard ? 1 : 0, .l_linger = 0};
  setsockopt(socket, SOL_SOCKET, SO_LINGER, &option, sizeof option);
}

// Makes the kernel drop unacknowledged data at `deadline`, even if this process is frozen and
// cannot close the socket.
inline void StopResendingAt(int socket, std::chrono::steady_clock::time_point deadline) {
  const auto left =
      std::chrono::floor<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  const int milliseconds = static_cast<int>(std::clamp<int64_t>(left.count(), 1, 60'000));
  setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
}

// Corks the socket: data written while `hold` is set leaves together once it is cleared.
inline void HoldWrites(int socket, bool hold) {
  const int option = hold ? 1 : 0;
  setsockopt(socket, IPPROTO_TCP, TCP_CORK, &option, sizeof option);
}

}  // namespace lintel::door
