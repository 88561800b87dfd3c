#include "server/status/status_port.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <event2/thread.h>
#include <openssl/ssl.h>
#include <prometheus/text_serializer.h>

namespace lintel {
namespace {

constexpr int kMaxProbeHeaderBytes = 16 << 10;
// libevent goes on reading from a client that does not take its answers.
constexpr size_t kMaxUnreadBytes = size_t{64} << 10;
constexpr timeval kTrackingInterval{.tv_usec = 100'000};

}  // namespace

StatusPort::StatusPort(std::vector<Descriptor> listeners, const Connections::Limits& limits,
                       Pages pages, std::optional<CertificateFiles> certificate)
    : pages_(std::move(pages)), certificate_(std::move(certificate)), connections_(limits) {
  evthread_use_pthreads();
  // It would write to standard error, which is the log.
  event_set_log_callback([](int, const char*) {});
  events_ = event_base_new();
  http_ = evhttp_new(events_);
  evhttp_set_allowed_methods(http_, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
  evhttp_set_max_headers_size(http_, kMaxProbeHeaderBytes);
  evhttp_set_max_body_size(http_, 0);
  evhttp_set_timeout(http_, 10);
  evhttp_set_gencb(
      http_,
      [](evhttp_request* request, void* self) { static_cast<StatusPort*>(self)->Answer(request); },
      this);
  evhttp_set_bevcb(
      http_, [](event_base*, void* self) { return static_cast<StatusPort*>(self)->OnAccept(); },
      this);
  if (certificate_) RequireTls();
  for (Descriptor& socket : listeners) {
    listeners_.push_back(evconnlistener_new(events_, nullptr, nullptr,
                                            LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC,
                                            /*backlog=*/0, socket.Release()));
    // After an accept error, listening pauses until the next TrackConnections, so that a shortage
    // of descriptors does not make the loop spin.
    evconnlistener_set_error_cb(
        listeners_.back(), [](evconnlistener* failed, void*) { evconnlistener_disable(failed); });
    evhttp_bind_listener(http_, listeners_.back());
  }
  tracking_event_ = event_new(
      events_, -1, EV_PERSIST,
      [](evutil_socket_t, short, void* self) {
        static_cast<StatusPort*>(self)->TrackConnections();
      },
      this);
  event_add(tracking_event_, &kTrackingInterval);
  thread_ = std::thread(event_base_dispatch, events_);
}

StatusPort::~StatusPort() {
  event_base_loopexit(events_, nullptr);
  thread_.join();
  if (just_accepted_ != nullptr) bufferevent_decref(just_accepted_);
  event_free(tracking_event_);
  evhttp_free(http_);
  event_base_free(events_);
  SSL_CTX_free(tls_);
}

void StatusPort::RequireTls() {
  tls_ = SSL_CTX_new(TLS_server_method());
  SSL_CTX_set_min_proto_version(tls_, TLS1_2_VERSION);
  // Read at each handshake, so that a renewal needs no restart.
  const auto load = [](SSL* connection, void* files) {
    return UseCertificateFiles(connection, *static_cast<CertificateFiles*>(files)) ? 1 : 0;
  };
  SSL_CTX_set_cert_cb(tls_, load, &*certificate_);
}

// libevent sets the socket only after this returns. So accepting pauses until TrackConnections has
// seen it.
bufferevent* StatusPort::OnAccept() {
  just_accepted_ = tls_ == nullptr ? bufferevent_socket_new(events_, -1, BEV_OPT_CLOSE_ON_FREE)
                                   : bufferevent_openssl_socket_new(events_, -1, SSL_new(tls_),
                                                                    BUFFEREVENT_SSL_ACCEPTING,
                                                                    BEV_OPT_CLOSE_ON_FREE);
  bufferevent_setwatermark(just_accepted_, EV_READ, 0, kMaxUnreadBytes);
  bufferevent_incref(just_accepted_);
  for (evconnlistener* listener : listeners_) evconnlistener_disable(listener);
  // Activated as EV_READ, since EV_TIMEOUT would put the timer off by one more interval each time.
  event_active(tracking_event_, EV_READ, 0);
  return just_accepted_;
}

void StatusPort::TrackConnections() {
  if (just_accepted_ != nullptr) {
    const int socket = bufferevent_getfd(just_accepted_);
    if (!connections_.Add(socket)) shutdown(socket, SHUT_RDWR);
    bufferevent_decref(std::exchange(just_accepted_, nullptr));
  }
  connections_.Sweep();
  for (evconnlistener* listener : listeners_) evconnlistener_enable(listener);
}

void StatusPort::Answer(evhttp_request* request) {
  const int socket =
      bufferevent_getfd(evhttp_connection_get_bufferevent(evhttp_request_get_connection(request)));
  const Connections::Call call(connections_, Peer::Of(socket));
  const char* found = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
  const std::string_view path = found != nullptr ? found : "";
  int code = HTTP_OK;
  std::string body = "ok\n";
  if (path == "/metrics") {
    body = prometheus::TextSerializer().Serialize(pages_.metrics.Collect());
  } else if (path == "/livez" || path == "/readyz") {
    if (const std::string faults = path == "/livez" ? pages_.live() : pages_.ready();
        !faults.empty()) {
      code = HTTP_SERVUNAVAIL;
      body = faults;
    }
  } else {
    code = HTTP_NOTFOUND;
    body = "Try /metrics, /livez or /readyz.\n";
  }
  evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                    "text/plain; version=0.0.4; charset=utf-8");
  evbuffer_add(evhttp_request_get_output_buffer(request), body.data(), body.size());
  evhttp_send_reply(request, code, nullptr, nullptr);
}

}  // namespace lintel
