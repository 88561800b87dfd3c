#pragma once

#include "core/store/database.h"
#include "core/store/key_ring.h"

namespace lintel {

// Brings a store of any released format to today's, in the caller's write transaction, so that a
// crash leaves one format or the other. Does nothing to a store that has today's already.
absl::Status MigrateStore(Database& database, KeyRing& keys);

}  // namespace lintel
