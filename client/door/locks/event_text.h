#pragma once

#include <nlohmann/json.hpp>

#include <chrono>
#include <string>
#include <string_view>

#include "client/door/locks/lock.h"

// Puts a decision into URLs, topics and JSON, escaped so that an id or a name cannot inject
// anything.
namespace lintel::door {

// Bytes that are not UTF-8 become U+FFFD.
std::string JsonText(const nlohmann::json& value);

// RFC 3339, in UTC, to the millisecond.
std::string TimeText(absl::Time time);
std::string TimeText(std::chrono::steady_clock::time_point time);

// Everything but the cards, which are credentials.
nlohmann::json EventJson(const DoorEvent& event);

enum class Quoting { kUrl, kJsonString };

// Replaces {person}, {name}, {card}, {door}, {event} and {expires} in `pattern`. Fails for another
// word in braces, for {card} when there is none, and for a value that would climb a URL's path.
absl::StatusOr<std::string> FillPlaceholders(std::string_view pattern, Quoting quoting,
                                             const DoorEvent& event, std::string_view expires);

}  // namespace lintel::door
