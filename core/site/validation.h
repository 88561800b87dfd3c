#pragma once

#include <string_view>

#include "core/base/error.h"
#include "core/site/person.h"

// The limits on what callers send. Errors name the field, its size and the rule.
namespace lintel {

inline constexpr size_t kMaxPhotosPerPerson = 256;
inline constexpr size_t kMaxPeoplePerGallery = 2'000'000;
inline constexpr size_t kMaxGenericImages = 128;
inline constexpr size_t kMaxGalleries = 1000;
inline constexpr size_t kMaxLiveTokens = 10'000;

absl::Status CheckLength(std::string_view field, std::string_view text, size_t least, size_t most);
absl::Status CheckRange(std::string_view field, int64_t value, int64_t least, int64_t most);

// The id of a gallery or the name of a token. These appear in metrics and logs.
absl::Status CheckName(std::string_view field, std::string_view name);
absl::Status CheckPersonId(std::string_view id);
absl::Status CheckLabels(std::string_view field, const Labels& labels);
absl::Status CheckCard(std::string_view card);
// The sizes of all fields, but not the order of the dates.
absl::Status CheckDetails(const PersonDetails& details);
absl::Status CheckDateOrder(const PersonDetails& details);

}  // namespace lintel
