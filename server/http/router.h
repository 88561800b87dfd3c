#pragma once

#include <span>
#include <string>

#include "server/http/http_transport.h"

namespace lintel {

// Answers one request whose header has been read: with an RPC, a page of the console, or a refusal.
// `host_names` are those that the port is known by, beside addresses and its certificate's names.
void RouteHttpRequest(const HttpContext& context, std::span<const std::string> host_names);

}  // namespace lintel
