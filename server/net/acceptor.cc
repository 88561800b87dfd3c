#include "server/net/acceptor.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

namespace lintel {
namespace {

constexpr std::chrono::milliseconds kSweepInterval(100);
constexpr std::chrono::milliseconds kShortagePause(5);
constexpr std::chrono::seconds kLongestShortage(2);

}  // namespace

Acceptor::Acceptor(std::vector<Descriptor> listeners, Connections& connections,
                   std::function<void(Descriptor)> serve)
    : listeners_(std::move(listeners)),
      connections_(connections),
      serve_(std::move(serve)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

absl::Status Acceptor::CheckAccepting() const {
  if (Connections::Clock::now() - last_able_to_accept_.load() < kLongestShortage)
    return absl::OkStatus();
  return Unavailable("CANNOT_ACCEPT",
                     fmt::format("The server cannot accept connections: it is short of file "
                                 "descriptors or of memory. Its limit is {} descriptors. Raise "
                                 "that, with LimitNOFILE or ulimit -n.",
                                 DescriptorLimit()));
}

void Acceptor::Run(const std::stop_token& stop) {
  std::vector<pollfd> waits;
  waits.reserve(listeners_.size());
  for (const Descriptor& listener : listeners_) waits.push_back({listener.get(), POLLIN});
  // This also wakes the poll.
  const std::stop_callback stop_listening(stop, [this] {
    for (const Descriptor& listener : listeners_) shutdown(listener.get(), SHUT_RDWR);
  });
  Connections::Clock::time_point next_sweep;
  while (!stop.stop_requested()) {
    poll(waits.data(), waits.size(), kSweepInterval.count());
    const auto now = Connections::Clock::now();
    if (now >= next_sweep) {
      connections_.Sweep(now);
      next_sweep = now + kSweepInterval;
    }
    const auto accept = [this](const pollfd& wait) { return wait.revents == 0 || Accept(wait.fd); };
    if (HasDescriptors() && std::ranges::all_of(waits, accept)) {
      last_able_to_accept_ = now;
    } else {
      connections_.DropOneAnonymous();
      std::this_thread::sleep_for(kShortagePause);
    }
  }
}

// Counting connections is not enough, as a dropped one is closed only when its library gets to it.
// A new descriptor takes the lowest free number, so a high one means that few are left.
bool Acceptor::HasDescriptors() const {
  const Descriptor lowest(fcntl(listeners_.front().get(), F_DUPFD_CLOEXEC, 0));
  return lowest.valid() && static_cast<size_t>(lowest.get()) < DescriptorLimit() / 8 * 7;
}

bool Acceptor::Accept(int listener) {
  Descriptor socket(accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  // Any other error concerns the one connection.
  if (!socket.valid()) {
    return errno != EMFILE && errno != ENFILE && errno != ENOBUFS && errno != ENOMEM;
  }
  if (connections_.Add(socket.get())) serve_(std::move(socket));
  return true;
}

}  // namespace lintel
