#include "client/door/status_page.h"

#include <fmt/core.h>

#include "client/door/log.h"

namespace lintel::door {
namespace {

constexpr int kFirstPort = 9465;
constexpr int kDefaultPorts = 100;
// Few, so that a crowd at this port leaves the descriptors that cameras and locks need.
constexpr size_t kMaxStatusConnections = 32;

std::string ListStuckDoors(const std::vector<const Monitor*>& monitors) {
  std::string lines;
  for (const Monitor* monitor : monitors) {
    if (monitor->Stuck()) lines += fmt::format("{}: stuck\n", monitor->door());
  }
  return lines;
}

std::string ListPartsDown(const std::vector<const Monitor*>& monitors) {
  std::string lines;
  for (const Monitor* monitor : monitors) {
    for (const std::string& part : monitor->PartsDown()) {
      lines += fmt::format("{}: {} is down\n", monitor->door(), part);
    }
  }
  return lines;
}

}  // namespace

absl::StatusOr<std::unique_ptr<StatusPort>> ServeStatusPages(
    const std::string& address, const prometheus::Registry& registry,
    const std::vector<const Monitor*>& monitors) {
  const StatusPort::Pages pages{
      .metrics = registry,
      .live = [monitors] { return ListStuckDoors(monitors); },
      .ready = [monitors] { return ListStuckDoors(monitors) + ListPartsDown(monitors); }};
  for (int i = 0; i < (address.empty() ? kDefaultPorts : 1); ++i) {
    const std::string tried =
        address.empty() ? fmt::format("127.0.0.1:{}", kFirstPort + i) : address;
    const absl::StatusOr<Address> parsed = Address::Parse("metrics-listen", tried);
    if (!parsed.ok()) break;
    auto sockets = Listen(*parsed);
    if (!sockets.ok()) continue;
    Log("lintel-door", fmt::format("Metrics and health are at http://{}/metrics", tried));
    return std::make_unique<StatusPort>(*std::move(sockets),
                                        Connections::Limits{.total = kMaxStatusConnections}, pages,
                                        /*certificate=*/std::nullopt);
  }
  return absl::FailedPreconditionError(
      "Cannot serve the metrics. Give metrics-listen a free port of this machine, as "
      "127.0.0.1:9465.");
}

}  // namespace lintel::door
