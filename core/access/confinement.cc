#include "core/access/confinement.h"

#include <fmt/core.h>

#include <algorithm>

namespace lintel {
namespace {

bool IsConfined(const Token* token) { return token != nullptr && token->IsConfined(); }

}  // namespace

bool Reaches(const Token* token, const Person& person) {
  if (!IsConfined(token)) return true;
  // A token that is confined only by max_validity must still not reach staff.
  if (token->confined_labels.empty()) return person.added_by_confined_token;
  return std::ranges::includes(person.details.labels, token->confined_labels);
}

absl::Status CheckReach(const Token* token, const Person& person) {
  if (Reaches(token, person)) return absl::OkStatus();
  return PermissionDenied("PERSON_FORBIDDEN",
                          fmt::format("The token \"{}\" is confined to people with its labels, and "
                                      "this id is somebody else's. Choose another id.",
                                      token->name));
}

void ApplyConfinement(const Token* token, Time now, Person& added) {
  if (!IsConfined(token)) return;
  PersonDetails& details = added.details;
  added.added_by_confined_token = true;
  for (const auto& [key, value] : token->confined_labels) {
    if (!LabelValue(details.labels, key)) SetLabel(details.labels, key, value);
  }
  if (token->max_validity && !details.valid_until) details.valid_until = now + *token->max_validity;
}

absl::Status CheckChangeAllowed(const Token* token, const Person* before, const Person& after,
                                const ClockReading& clock) {
  if (!IsConfined(token)) return absl::OkStatus();
  if (before != nullptr) RETURN_IF_ERROR(CheckErasureAllowed(token, *before));
  const bool gains = before == nullptr || GainsAccess(*before, after);
  // A visitor may have been given another label by an unconfined enroller. A new photo, a card or
  // more time would extend that access too.
  const Labels& allowed = gains ? token->confined_labels : before->details.labels;
  if (after.details.labels != allowed) {
    return PermissionDenied(
        "LABEL_FORBIDDEN",
        fmt::format(
            "The token \"{}\" can change no label, and can add a photo, a card or time only "
            "for somebody who has no labels but its own. Ask the security desk or an admin.",
            token->name));
  }
  if (!gains || !token->max_validity) return absl::OkStatus();
  // A day counted from a clock that is years ahead would last for years.
  RETURN_IF_ERROR(clock.CheckTrusted());
  const Time latest_end = clock.now() + *token->max_validity;
  if (after.Expiry().value_or(Time::max()) > latest_end) {
    return PermissionDenied(
        "VALIDITY_TOO_LONG",
        fmt::format("The token \"{}\" can admit nobody past {}. Give an earlier valid_until.",
                    token->name, FormatTime(latest_end)));
  }
  return absl::OkStatus();
}

absl::Status CheckErasureAllowed(const Token* token, const Person& person) {
  RETURN_IF_ERROR(CheckReach(token, person));
  // Erasing a suspended person would let them be enrolled again without the suspension.
  return person.suspension ? CheckNotConfined(token, "change or erase somebody who is suspended")
                           : absl::OkStatus();
}

absl::Status CheckNotConfined(const Token* token, std::string_view what) {
  if (!IsConfined(token)) return absl::OkStatus();
  return PermissionDenied(
      "TOKEN_CONFINED",
      fmt::format("The token \"{}\" is confined, and may not {}. Ask an enroller who is not.",
                  token->name, what));
}

}  // namespace lintel
