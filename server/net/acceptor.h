#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

#include "server/net/connections.h"

namespace lintel {

// Accepts a port's connections on a thread of its own, and recovers from any shortage of
// descriptors.
class Acceptor {
 public:
  // `serve` is given each connection, non-blocking, once `connections` knows of it.
  Acceptor(std::vector<Descriptor> listeners, Connections& connections,
           std::function<void(Descriptor)> serve);

  // Refuses new connections from now on.
  void Stop() { thread_ = {}; }

  // Fails if the port has been unable to accept for a few seconds. Thread-safe.
  absl::Status CheckAccepting() const;

 private:
  void Run(const std::stop_token& stop);
  bool HasDescriptors() const;
  bool Accept(int listener);

  const std::vector<Descriptor> listeners_;
  Connections& connections_;
  const std::function<void(Descriptor)> serve_;
  std::atomic<Connections::Clock::time_point> last_able_to_accept_ = Connections::Clock::now();
  std::jthread thread_;
};

}  // namespace lintel
