#pragma once

#include <prometheus/collectable.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "server/net/connections.h"
#include "server/runtime/certificates.h"

struct bufferevent;
struct evconnlistener;
struct event;
struct event_base;
struct evhttp;
struct evhttp_request;
struct ssl_ctx_st;

namespace lintel {

// Serves /metrics, and /livez and /readyz for probes that cannot speak gRPC over TLS.
//
// prometheus-cpp's own web server is not used: Debian's build of it crashes on a TLS handshake.
class StatusPort {
 public:
  struct Pages {
    const prometheus::Collectable& metrics;
    // Each gives the text of a 503 answer, or nothing if all is well.
    std::function<std::string()> live, ready;
  };

  // With a certificate it speaks TLS alone.
  StatusPort(std::vector<Descriptor> listeners, const Connections::Limits& limits, Pages pages,
             std::optional<CertificateFiles> certificate);
  ~StatusPort();

 private:
  void RequireTls();
  bufferevent* OnAccept();
  void TrackConnections();
  void Answer(evhttp_request* request);

  const Pages pages_;
  std::optional<CertificateFiles> certificate_;
  Connections connections_;
  ssl_ctx_st* tls_ = nullptr;
  event_base* events_ = nullptr;
  evhttp* http_ = nullptr;
  std::vector<evconnlistener*> listeners_;
  event* tracking_event_ = nullptr;
  bufferevent* just_accepted_ = nullptr;  // Accepted, and not yet among `connections_`.
  std::thread thread_;
};

}  // namespace lintel
