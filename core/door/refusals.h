#pragma once

#include <string_view>

#include "core/base/error.h"
#include "core/base/types.h"

namespace lintel {

struct RefusalText {
  Decision decision;
  std::string_view reason;  // Stable, as in the API's Reason.
  std::string_view prompt;  // For the person at the door.
  std::string_view remedy;  // For the operator, or whoever sent the photo.
};

// Refusal::kNone is a match, with no text.
const RefusalText& Explain(Refusal refusal);

// Whether a member could get this refusal just because the picture is poor.
bool MayBeDueToImageQuality(Refusal refusal);

// The error for an image that cannot be enrolled.
absl::Status RefusalError(Refusal refusal);

}  // namespace lintel
