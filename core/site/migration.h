#pragma once

#include "core/store/database.h"
#include "core/store/key_ring.h"

namespace lintel {

// Brings a store of any released format to kStoreFormat, in the caller's write transaction, so that
// a crash leaves one format or the other. Does nothing if the store has that format already.
absl::Status MigrateStore(Database& database, KeyRing& keys);

}  // namespace lintel
