#include "client/door/locks/event_text.h"

#include <absl/time/clock.h>

#include "client/door/locks/url.h"
#include "core/base/error.h"

namespace lintel::door {
namespace {

constexpr std::string_view kPlaceholderLetters =
    "abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ";

absl::StatusOr<std::string> PlaceholderValue(std::string_view word, const DoorEvent& event,
                                             std::string_view expires) {
  if (word == "person") return event.person_id;
  if (word == "name") return event.display_name.empty() ? event.person_id : event.display_name;
  if (word == "door") return event.door;
  if (word == "event") return event.event_id;
  if (word == "expires") return std::string(expires);
  if (word != "card") {
    return absl::InvalidArgumentError(
        "has an unknown placeholder. Use {person}, {name}, {card}, {door}, {event} or {expires}.");
  }
  if (!event.cards.empty()) return event.cards.front();
  return absl::FailedPreconditionError(
      "The relay needs a card number, and the server gave none. Give the person a card, and run "
      "`lintel door set NAME --reveal-cards yes`.");
}

}  // namespace

std::string JsonText(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string TimeText(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone());
}

std::string TimeText(std::chrono::steady_clock::time_point time) {
  return TimeText(absl::Now() + absl::FromChrono(time - std::chrono::steady_clock::now()));
}

nlohmann::json EventJson(const DoorEvent& event) {
  return {{"door", event.door},           {"event_id", event.event_id},
          {"decision", event.decision},   {"reason", event.reason},
          {"person_id", event.person_id}, {"display_name", event.display_name},
          {"time", TimeText(event.time)}};
}

absl::StatusOr<std::string> FillPlaceholders(std::string_view pattern, Quoting quoting,
                                             const DoorEvent& event, std::string_view expires) {
  std::string filled;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const size_t end =
        pattern[at] == '{' ? pattern.find_first_not_of(kPlaceholderLetters, at + 1) : at + 1;
    if (end == at + 1 || end == std::string_view::npos || pattern[end] != '}') {
      filled += pattern[at];
      continue;
    }
    ASSIGN_OR_RETURN(const std::string value,
                     PlaceholderValue(pattern.substr(at + 1, end - at - 1), event, expires));
    at = end;
    if (quoting == Quoting::kJsonString) {
      const std::string quoted = JsonText(value);
      filled += quoted.substr(1, quoted.size() - 2);
    } else if ((value == "." || value == "..") && filled.find('?') == std::string::npos) {
      // Percent-encoding would not stop this path traversal, since servers read %2E as a dot.
      return absl::FailedPreconditionError(
          R"("." and ".." cannot stand in a URL's path. Move the placeholder after the "?".)");
    } else {
      filled += PercentEncoded(value);
    }
  }
  return filled;
}

}  // namespace lintel::door
