#include "client/cli/import/columns.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "client/cli/text.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

struct Spellings {
  Field field;
  const char* name;
  const char* headers;  // As HeaderKey gives them.
};

constexpr auto kSpellings = std::to_array<Spellings>({
    {Field::kId, "id",
     "id personid employeeid employeeno employeenumber employee# empid empno staffid staffno "
     "staffnumber personnelno personnelnumber userid memberid studentid workerid badgeid badgeno "
     "badgenumber idnumber"},
    {Field::kPhoto, "photo",
     "photo photos photofile photofilename photopath image imagefile imagepath picture file "
     "filename badgephoto"},
    {Field::kName, "name", "name displayname fullname employeename personname staffname"},
    {Field::kFirstName, "first_name", "firstname givenname forename"},
    {Field::kLastName, "last_name", "lastname familyname surname"},
    {Field::kLabels, "labels", "labels label"},
    {Field::kCards, "cards", "cards card cardno cardnumber"},
    {Field::kValidFrom, "valid_from",
     "validfrom start startdate starts from hiredate contractstart"},
    {Field::kValidUntil, "valid_until",
     "validuntil validto validtill validthrough end enddate ends until expires expiry expirydate "
     "expiration expirationdate contractend leavingdate terminationdate lastday"},
});

// "Employee No." and "employee_no" as "employeeno".
std::string HeaderKey(const std::string& header) {
  std::string key = Fold(header);
  std::erase_if(key,
                [](char c) { return absl::ascii_isspace(c) || absl::StrContains("_-.:*", c); });
  return key;
}

// "Terminated." as "terminated".
std::string FilterValue(const std::string& text) {
  std::string value = Fold(text);
  if (value.size() > 1 && value.ends_with('.')) value.pop_back();
  absl::RemoveExtraAsciiWhitespace(&value);
  return value;
}

bool HasWord(const char* words, const std::string& word) {
  return absl::StrContains(absl::StrCat(" ", words, " "), " " + word + " ");
}

std::optional<std::string> LabelKeyIn(const std::string& header) {
  constexpr const char* kPrefix = "label:";
  if (!absl::StartsWithIgnoreCase(header, kPrefix)) return std::nullopt;
  return Tidy(header.substr(std::string_view(kPrefix).size()));
}

struct Meaning {
  std::optional<Field> field = {};
  std::optional<std::string> label = {};
  bool ignored = false;
  const RowFilter* filter = nullptr;
};

Meaning ContentOf(const std::string& header, const ColumnChoices& choices) {
  const std::string key = HeaderKey(header);
  for (const std::string& ignored : choices.ignored) {
    if (HeaderKey(ignored) == key) return {.ignored = true};
  }
  for (const auto& [field, chosen] : choices.headers) {
    if (HeaderKey(chosen) == key) return {.field = field};
  }
  for (const auto& [label, chosen] : choices.label_headers) {
    if (HeaderKey(chosen) == key) return {.label = label};
  }
  for (const Spellings& known : kSpellings) {
    if (!choices.headers.contains(known.field) && HasWord(known.headers, key))
      return {.field = known.field};
  }
  return {.label = LabelKeyIn(header)};
}

// A column may be both read and filtered on.
Meaning MeaningOf(const std::string& header, const ColumnChoices& choices) {
  Meaning meaning = ContentOf(header, choices);
  for (const RowFilter& filter : choices.filters) {
    if (HeaderKey(filter.header) == HeaderKey(header)) meaning.filter = &filter;
  }
  return meaning;
}

absl::Status BadHeader(const std::string& message) {
  return InvalidArgument("BAD_HEADER", message);
}

}  // namespace

absl::Status ColumnChoices::Choose(const std::string& choice) {
  if (const size_t equals = choice.find('='); equals != std::string::npos) {
    const std::string name = choice.substr(0, equals);
    const std::string header = choice.substr(equals + 1);
    if (const auto label = LabelKeyIn(name)) {
      label_headers[*label] = header;
      return absl::OkStatus();
    }
    for (const Spellings& known : kSpellings) {
      if (HeaderKey(known.name) != HeaderKey(name)) continue;
      headers[known.field] = header;
      return absl::OkStatus();
    }
  }
  return InvalidArgument("USAGE",
                         "give FIELD=HEADER, where FIELD is id, photo, name, first_name, "
                         "last_name, labels, label:KEY, cards, valid_from or valid_until");
}

absl::Status ColumnChoices::Filter(const std::string& condition) {
  const size_t equals = condition.find('=');
  if (equals == 0 || equals == std::string::npos) {
    return InvalidArgument("USAGE", "give HEADER=VALUE or HEADER!=VALUE");
  }
  const bool negated = condition[equals - 1] == '!';
  const std::string header = condition.substr(0, negated ? equals - 1 : equals);
  auto filter = std::ranges::find_if(filters, [&](const RowFilter& other) {
    return HeaderKey(other.header) == HeaderKey(header);
  });
  if (filter == filters.end()) filter = filters.insert(filter, {header});
  (negated ? filter->none_of : filter->any_of).push_back(FilterValue(condition.substr(equals + 1)));
  return absl::OkStatus();
}

std::string RowFilter::Name() const { return HeaderKey(header); }

bool RowFilter::Passes(const std::string& cell) const {
  const std::string folded = FilterValue(cell);
  return std::ranges::count(none_of, folded) == 0 &&
         (any_of.empty() || std::ranges::count(any_of, folded) > 0);
}

bool IsHeader(const std::vector<std::string>& cells, const ColumnChoices& choices) {
  bool id = false;
  bool other = false;
  for (const std::string& cell : cells) {
    const Meaning meaning = MeaningOf(cell, choices);
    (meaning.field == Field::kId ? id : other) |=
        meaning.field || meaning.label || meaning.filter != nullptr;
  }
  return id && other;
}

absl::StatusOr<Columns> FindColumns(const std::vector<std::string>& header,
                                    const ColumnChoices& choices) {
  Columns columns;
  for (size_t i = 0; i < header.size(); ++i) {
    const Meaning meaning = MeaningOf(header[i], choices);
    size_t first = i;
    if (meaning.field) {
      first = columns.fields.try_emplace(*meaning.field, i).first->second;
    } else if (meaning.label) {
      first = columns.labels.try_emplace(*meaning.label, i).first->second;
    } else if (!meaning.ignored && meaning.filter == nullptr) {
      columns.unread.push_back(i);
    }
    if (meaning.filter != nullptr) columns.filters.emplace(i, *meaning.filter);
    if (first != i) {
      return BadHeader(fmt::format(
          R"(The columns "{}" and "{}" mean the same. Say which to read with --column, or give --ignore-column.)",
          header[first], header[i]));
    }
  }
  const auto absent = [](const std::string& chosen) {
    return BadHeader(fmt::format("There is no column \"{}\". Check --column and --where.", chosen));
  };
  for (const auto& [field, chosen] : choices.headers) {
    if (!columns.fields.contains(field)) return absent(chosen);
  }
  for (const auto& [label, chosen] : choices.label_headers) {
    if (!columns.labels.contains(label)) return absent(chosen);
  }
  for (const RowFilter& filter : choices.filters) {
    const auto applies = [&](const auto& column) { return column.second.header == filter.header; };
    if (std::ranges::none_of(columns.filters, applies)) return absent(filter.header);
  }
  return columns;
}

}  // namespace lintel::cli
