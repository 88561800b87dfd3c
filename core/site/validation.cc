#include "core/site/validation.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

namespace lintel {

absl::Status CheckLength(std::string_view field, std::string_view text, size_t least, size_t most) {
  if (text.size() >= least && text.size() <= most) return absl::OkStatus();
  return InvalidArgument("INVALID_FIELD", fmt::format("{} has {} bytes. Give it {} to {}.", field,
                                                      text.size(), least, most));
}

absl::Status CheckRange(std::string_view field, int64_t value, int64_t least, int64_t most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return InvalidArgument("INVALID_FIELD", fmt::format("{} is {}. It must be from {} to {}.", field,
                                                      value, least, most));
}

absl::Status CheckName(std::string_view field, std::string_view name) {
  RETURN_IF_ERROR(CheckLength(field, name, 1, 64));
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (std::ranges::all_of(name, allowed)) return absl::OkStatus();
  return InvalidArgument(
      "INVALID_FIELD",
      fmt::format(R"({} is "{}". Use only a-z, A-Z, 0-9, "-", "_" and ".".)", field, name));
}

absl::Status CheckPersonId(std::string_view id) { return CheckLength("person_id", id, 1, 256); }

absl::Status CheckLabels(std::string_view field, const Labels& labels) {
  RETURN_IF_ERROR(CheckRange(fmt::format("The number of {}", field), std::ssize(labels), 0, 64));
  for (const auto& [key, value] : labels) {
    RETURN_IF_ERROR(CheckLength(fmt::format("A key of {}", field), key, 1, 64));
    RETURN_IF_ERROR(CheckLength(fmt::format("The value of {}[\"{}\"]", field, key), value, 0, 256));
  }
  return absl::OkStatus();
}

absl::Status CheckCard(std::string_view card) { return CheckLength("A card number", card, 1, 64); }

absl::Status CheckDetails(const PersonDetails& details) {
  RETURN_IF_ERROR(CheckLength("display_name", details.display_name, 0, 256));
  RETURN_IF_ERROR(CheckLabels("labels", details.labels));
  RETURN_IF_ERROR(CheckRange("The number of cards", std::ssize(details.cards), 0, 16));
  for (const std::string& card : details.cards) RETURN_IF_ERROR(CheckCard(card));
  return absl::OkStatus();
}

absl::Status CheckDateOrder(const PersonDetails& details) {
  if (details.valid_from && details.valid_until && *details.valid_until < *details.valid_from) {
    return InvalidArgument(
        "INVALID_FIELD",
        fmt::format("valid_until ({}) is before valid_from ({}). Correct or clear one of them.",
                    FormatTime(*details.valid_until), FormatTime(*details.valid_from)));
  }
  return absl::OkStatus();
}

}  // namespace lintel
