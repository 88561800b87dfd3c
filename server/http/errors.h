#pragma once

#include <absl/status/status.h>

#include <string>

#include "server/http/exchange.h"

namespace lintel {

// Connect's error object, with our stable reason beside its code and message.
std::string ErrorJson(const absl::Status& error);

// The same, under the HTTP status that suits it.
HttpResponse ErrorResponse(const absl::Status& error);

}  // namespace lintel
