#pragma once

#include "core/people/people.h"

namespace lintel {

// Returns the revision.
absl::StatusOr<int64_t> DeletePerson(Engine& engine, const Caller& caller,
                                     const PersonTarget& target);

// Erases each person for whom the gallery's erase_expired_after has passed, both since their expiry
// and since that expiry was set. So a mistyped past year still leaves the whole period to correct
// it.
absl::Status EraseExpiredPeople(Engine& engine);

}  // namespace lintel
