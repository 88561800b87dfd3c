#pragma once

#include <string_view>
#include <vector>

#include "core/base/error.h"

// What PostgreSQL's failures mean for whoever runs the site, each with its remedy.
namespace lintel::postgres {

absl::Status Unreachable(std::string_view cause);
absl::Status ReadOnly(std::string_view cause);
absl::Status StandbyMissing();

// `message` is libpq's.
absl::Status ConnectionError(std::string_view message);
absl::Status StatementError(std::string_view sqlstate, std::string_view message,
                            std::string_view role);

// Joins the failures of all of a URL's hosts into one error, with the most specific reason.
absl::Status NoHostServed(std::vector<absl::Status> failures);

}  // namespace lintel::postgres
