#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

namespace lintel::door {

struct PeerUrl {
  std::string scheme;
  std::string username;  // Decoded, as is the password.
  std::string password;
  std::string host;  // An IPv6 address is in brackets.
  std::string port;  // Empty for the scheme's own.
  std::string path;  // At least "/".
  std::string query;

  // The only part that may be logged: a path or a query can hold a token.
  std::string Address() const { return port.empty() ? host : host + ":" + port; }
  std::string Origin() const { return scheme + "://" + Address(); }
  std::string Target() const { return query.empty() ? path : path + "?" + query; }
  bool Tls() const { return scheme.ends_with('s'); }
};

// Parses the value of the setting `key`, whose scheme must be `scheme`, or that with an "s".
absl::StatusOr<PeerUrl> ParsePeerUrl(const std::string& key, const std::string& text,
                                     const std::string& scheme);

// Escapes all but letters, digits and "-._~", so that the result is one path segment, query value
// or MQTT topic level.
std::string PercentEncoded(std::string_view text);

}  // namespace lintel::door
