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

absl::Status StoreGone(std::string_view file) {
  return Unavailable(
      "STORE_GONE",
      fmt::format("{} was removed or replaced under the running server, which can record no "
                  "bar and so admits nobody. If it was moved, move it back. Otherwise restart "
                  "the server, or if lintel.db itself is gone, restore a backup.",
                  file));
}

bool IsStoreBusy(const absl::Status& status) { return ReasonOf(status) == "STORE_BUSY"; }

bool IsStoreGone(const absl::Status& status) { return ReasonOf(status) == "STORE_GONE"; }

}  // namespace lintel
