#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <vector>

#include "client/door/locks/lock.h"
#include "client/door/locks/url.h"

namespace lintel::door {

// An HTTP server, our credentials for it, and how its certificate is checked.
struct HttpPeer {
  PeerUrl url;  // With the username and password to use.
  bool allow_basic_auth = true;
  std::string bearer_token;
  std::string ca_file;
  std::string pinned_key;  // As "sha256//...". Stands in for the checks of name and issuer.
};

// Reads PREFIX-url, -username, -password-file, -token-file, -ca-file and -pin-file.
absl::StatusOr<HttpPeer> ReadHttpPeer(const Settings& settings, const std::string& prefix);

struct HttpRequest {
  std::string method = "GET";
  std::string target;  // The path and query.
  std::vector<std::string> headers;
  std::string json_body;
};

struct HttpReply {
  long status = 0;
  std::string body;  // Its first 64 KiB.

  bool Succeeded() const { return status / 100 == 2; }
};

// Sends the request on a new connection, with no proxy and no redirects. It is sent again only in
// answer to a password challenge, and never after `deadline`. UNAVAILABLE if no reply came.
absl::StatusOr<HttpReply> SendOnce(const HttpPeer& peer, const HttpRequest& request,
                                   std::chrono::steady_clock::time_point deadline,
                                   const std::stop_token& stop = {});

// Connects, checks the certificate if there is one, and hangs up without a request.
absl::Status TryConnecting(const HttpPeer& peer, std::chrono::steady_clock::time_point deadline,
                           const std::stop_token& stop);

// Like TryConnecting, but also requires the peer's program to respond, by a TLS handshake or by
// closing the connection. Its kernel alone would accept a connection for a frozen program.
absl::Status CheckAwake(const HttpPeer& peer, std::chrono::steady_clock::time_point deadline,
                        const std::stop_token& stop = {});

// Names the status of a reply that did not succeed, and its usual remedy.
absl::Status HttpRefusal(const HttpPeer& peer, const HttpReply& reply);

}  // namespace lintel::door
