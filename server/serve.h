#pragma once

#include <absl/status/status.h>

#include "server/options.h"

// The commands of lintel-server.
namespace lintel {

// Returns after SIGTERM or SIGINT. Call it before any other thread has started.
absl::Status Serve(const ServerOptions& options);

absl::Status Restore(const ServerOptions& options);
absl::Status ResetAdminToken(const ServerOptions& options);

}  // namespace lintel
