#pragma once

#include "core/base/error.h"
#include "core/site/guarded_clock.h"
#include "core/site/records.h"

// What a confined enroller, such as reception, may do to people. Any other token passes every
// check, and so does a null one, which is the server itself. All failures are PERMISSION_DENIED.
namespace lintel {

// Whether the person has all of the token's confined_labels. If it has none, whether a confined
// token added them.
bool Reaches(const Token* token, const Person& person);
absl::Status CheckReach(const Token* token, const Person& person);

// Gives a new person the token's labels and, unless they have a valid_until, the latest that the
// token allows.
void ApplyConfinement(const Token* token, Time now, Person& added);

// `before` is null for somebody new. Also fails with CLOCK_SUSPECT.
absl::Status CheckChangeAllowed(const Token* token, const Person* before, const Person& after,
                                const ClockReading& clock);
absl::Status CheckErasureAllowed(const Token* token, const Person& person);

// `what` is as in "may not import".
absl::Status CheckNotConfined(const Token* token, std::string_view what);

}  // namespace lintel
