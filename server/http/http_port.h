#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "server/api/runtime.h"
#include "server/http/client_socket.h"
#include "server/net/acceptor.h"

namespace lintel {

// Serves the API and the console over HTTP/1.1.
//
// Each connection has a thread, so that one client's handshake or large JSON delays no other.
// libevent's server is not used: it reads a whole body before we could look at its token.
class HttpPort {
 public:
  struct Options {
    Connections::Limits limits;
    std::vector<std::string> host_names;  // Beside addresses and the certificate's names.
    std::shared_ptr<HttpTls> tls = {};    // Null for plaintext.
  };

  HttpPort(Runtime& runtime, std::vector<Descriptor> listeners, Options options);

  const Connections& connections() const { return connections_; }
  absl::Status CheckAccepting() const { return acceptor_->CheckAccepting(); }

  // Refuses new connections and ends the idle ones.
  void BeginToClose();
  // Waits for the calls under way, until a few seconds after BeginToClose.
  void Close();

 private:
  struct Client {
    Descriptor socket;  // Invalid once its thread has nothing more to do.
    std::jthread thread = {};
  };

  void Start(Descriptor socket);
  void Run(Client& client);
  void Serve(ClientSocket& socket, const Peer& peer);

  Runtime& runtime_;
  const Options options_;
  Connections connections_;
  ByteBudget bodies_;
  const Descriptor stopping_;  // An eventfd.
  std::chrono::steady_clock::time_point end_of_grace_;

  std::mutex mutex_;
  std::condition_variable client_left_;
  std::list<Client> clients_;
  std::optional<Acceptor> acceptor_;
};

}  // namespace lintel
