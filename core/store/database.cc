#include "core/store/database.h"

#include <fmt/core.h>

namespace lintel {

absl::Status StoreDamaged(std::string_view fault) {
  return DataLoss("STORE_DAMAGED",
                  fmt::format("The store is damaged: {}. It was left as it is. Restore a backup "
                              "into an empty folder with `lintel-server restore`.",
                              fault));
}

absl::Status StoreBusy() {
  return Unavailable("STORE_BUSY", "Another reader or writer holds the store. Try again.");
}

absl::Status DiskFull() {
  return ResourceExhausted(
      "DISK_FULL",
      "The store's disk is full, so the change was not stored. Free some space "
      "and try again. Doors keep working.");
}

}  // namespace lintel
