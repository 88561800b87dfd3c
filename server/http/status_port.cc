#include "server/http/status_port.h"

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/thread.h>
#include <openssl/ssl.h>
#include <prometheus/text_serializer.h>

#include "server/runtime/log.h"

namespace lintel {

StatusPort::StatusPort(Pages pages, std::optional<CertificateFiles> certificate)
    : pages_(std::move(pages)), certificate_(std::move(certificate)) {
  evthread_use_pthreads();
  event_set_log_callback(
      [](int, const char* message) { Log(LogLevel::kDebug, message, {{"library", "libevent"}}); });
  events_ = event_base_new();
  http_ = evhttp_new(events_);
  evhttp_set_allowed_methods(http_, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
  evhttp_set_max_headers_size(http_, 16 << 10);
  evhttp_set_max_body_size(http_, 0);
  evhttp_set_timeout(http_, 10);
  evhttp_set_gencb(
      http_,
      [](evhttp_request* request, void* self) { static_cast<StatusPort*>(self)->Answer(request); },
      this);
  if (certificate_) RequireTls();
}

absl::StatusOr<std::unique_ptr<StatusPort>> StatusPort::Open(
    const Address& address, Pages pages, std::optional<CertificateFiles> certificate) {
  std::unique_ptr<StatusPort> port(new StatusPort(std::move(pages), std::move(certificate)));
  if (evhttp_bind_socket(port->http_, address.host.c_str(), address.port) != 0) {
    return address.CannotListen();
  }
  port->thread_ = std::thread(event_base_dispatch, port->events_);
  return port;
}

StatusPort::~StatusPort() {
  event_base_loopexit(events_, nullptr);
  if (thread_.joinable()) thread_.join();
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
  const auto accept = [](event_base* events, void* tls) {
    return bufferevent_openssl_socket_new(events, -1, SSL_new(static_cast<SSL_CTX*>(tls)),
                                          BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
  };
  evhttp_set_bevcb(http_, accept, tls_);
}

void StatusPort::Answer(evhttp_request* request) const {
  const char* found = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
  const std::string_view path = found != nullptr ? found : "";
  int code = HTTP_OK;
  std::string body = "ok\n";
  if (path == "/metrics") {
    body = prometheus::TextSerializer().Serialize(pages_.metrics.Collect());
  } else if (path == "/readyz") {
    if (const absl::Status status = pages_.ready(); !status.ok()) {
      code = HTTP_SERVUNAVAIL;
      body = ReasonOf(status) + "\n";
    }
  } else if (path != "/livez") {
    code = HTTP_NOTFOUND;
    body = "Try /metrics, /livez or /readyz.\n";
  }
  evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                    "text/plain; version=0.0.4; charset=utf-8");
  evbuffer_add(evhttp_request_get_output_buffer(request), body.data(), body.size());
  evhttp_send_reply(request, code, nullptr, nullptr);
}

}  // namespace lintel
