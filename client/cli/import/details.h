#pragma once

#include <absl/time/time.h>

#include <map>
#include <optional>
#include <string>

// What an import does to a person's details. Nothing here calls the server.
namespace lintel::cli {

struct Details {
  std::string name = {};
  std::map<std::string, std::string> labels = {};
  absl::Time valid_from = absl::InfinitePast();
  absl::Time valid_until = absl::InfiniteFuture();

  bool operator==(const Details&) const = default;
};

// What an input says. A detail without a column is left alone; an empty cell clears it.
struct StatedDetails {
  std::optional<std::string> name = {};
  // With `all_labels` these are the only ones. Otherwise an empty value removes its key.
  std::map<std::string, std::string> labels = {};
  bool all_labels = false;
  std::optional<absl::Time> valid_from = {};
  std::optional<absl::Time> valid_until = {};
};

// Marks somebody whom --sync expired, and keeps the dates that they had:
// "<when>/<valid_from>/<valid_until>", with ".." for no bound.
inline constexpr const char* kAbsentLabel = "lintel.absent";

// The details of somebody who is listed. With `sync`, one who was absent gets their dates back,
// unless an operator has set another expiry since.
Details Listed(const Details& held, const StatedDetails& stated, bool sync);

// The details of somebody who is missing from a complete list.
Details Absent(const Details& held, absl::Time now);

// Only those changes from `held` to `wanted` that take access away.
Details Narrowed(const Details& held, const Details& wanted);

}  // namespace lintel::cli
