#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

#include "lintel/v1/decision.pb.h"

namespace lintel::cli {

// A PNG of the upright photo with the face's box, if it has one, and a caption: green for a match,
// otherwise red.
absl::StatusOr<std::string> Annotate(std::string_view photo, const v1::Face& face,
                                     const std::string& caption, bool match);

}  // namespace lintel::cli
