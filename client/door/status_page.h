#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <vector>

#include "client/door/monitor.h"
#include "server/status/status_port.h"

namespace lintel::door {

// Serves /metrics, /livez and /readyz over plain HTTP. They name doors, and never people.
//
// Without an address, takes the first free port of a few on loopback, so that several agents can
// share a machine. The registry and the monitors must outlive the port.
absl::StatusOr<std::unique_ptr<StatusPort>> ServeStatusPages(
    const std::string& address, const prometheus::Registry& registry,
    const std::vector<const Monitor*>& monitors);

}  // namespace lintel::door
