#pragma once

#include <absl/status/status.h>

#include <string>

namespace lintel::client {

// The stable reason of an error, such as "NO_FACE": the server's "lintel-reason" trailer, or one of
// the library's own, which docs/cli.md lists. Empty if there is none.
std::string ReasonOf(const absl::Status& status);

absl::Status WithReason(absl::Status status, const std::string& reason);

}  // namespace lintel::client
