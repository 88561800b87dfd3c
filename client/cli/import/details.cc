#include "client/cli/import/details.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <vector>

#include "client/cli/dates.h"

namespace lintel::cli {
namespace {

constexpr const char* kNoBound = "..";

std::string WriteBound(absl::Time time) {
  return time == absl::InfinitePast() || time == absl::InfiniteFuture() ? kNoBound
                                                                        : FormatDate(time);
}

std::optional<absl::Time> ReadBound(const std::string& text, absl::Time none) {
  const absl::StatusOr<absl::Time> time =
      text == kNoBound ? none : ParseDate(text, DayEdge::kStart);
  return time.ok() ? std::optional(*time) : std::nullopt;
}

Details Returned(Details person) {
  const auto mark = person.labels.extract(kAbsentLabel);
  if (!mark) return person;
  const std::vector<std::string> times = absl::StrSplit(mark.mapped(), '/');
  if (times.size() == 3 && ReadBound(times[0], absl::InfinitePast()) == person.valid_until) {
    person.valid_from = ReadBound(times[1], absl::InfinitePast()).value_or(person.valid_from);
    person.valid_until = ReadBound(times[2], absl::InfiniteFuture()).value_or(person.valid_until);
  }
  return person;
}

// The server refuses a period that ends before it starts, and an expiry must not fail for that.
Details WithOrderedDates(Details person) {
  person.valid_from = std::min(person.valid_from, person.valid_until - absl::Seconds(1));
  return person;
}

}  // namespace

Details Listed(const Details& held, const StatedDetails& stated, bool sync) {
  Details person = sync || stated.valid_until ? Returned(held) : held;
  person.name = stated.name.value_or(person.name);
  person.valid_from = stated.valid_from.value_or(person.valid_from);
  person.valid_until = stated.valid_until.value_or(person.valid_until);
  if (stated.all_labels) {
    std::erase_if(person.labels, [](const auto& label) { return label.first != kAbsentLabel; });
  }
  for (const auto& [key, value] : stated.labels) {
    person.labels[key] = value;
    if (value.empty() && !stated.all_labels) person.labels.erase(key);
  }
  return stated.valid_until ? WithOrderedDates(person) : person;
}

Details Absent(const Details& held, absl::Time now) {
  if (held.valid_until <= now) return held;
  Details person = held;
  person.valid_until = absl::FromUnixSeconds(absl::ToUnixSeconds(now));
  person.labels[kAbsentLabel] =
      absl::StrCat(WriteBound(person.valid_until), "/", WriteBound(held.valid_from), "/",
                   WriteBound(held.valid_until));
  return WithOrderedDates(person);
}

Details Narrowed(const Details& held, const Details& wanted) {
  Details person = held;
  std::erase_if(person.labels, [&](const auto& label) {
    const auto kept = wanted.labels.find(label.first);
    return label.first != kAbsentLabel && (kept == wanted.labels.end() || *kept != label);
  });
  person.valid_from = std::max(held.valid_from, wanted.valid_from);
  person.valid_until = std::min(held.valid_until, wanted.valid_until);
  return WithOrderedDates(person);
}

}  // namespace lintel::cli
