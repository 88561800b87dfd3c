#pragma once

#include "core/people/people.h"

namespace lintel {

// Returns the revision.
absl::StatusOr<int64_t> DeletePerson(Engine& engine, const Caller& caller,
                                     const PersonTarget& target);

// Erases those whose gallery's erase_expired_after has passed, both since their expiry and since it
// was set. A mistyped year thus leaves as long to notice it as a right one would.
absl::Status EraseExpiredPeople(Engine& engine);

}  // namespace lintel
