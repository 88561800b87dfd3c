#include "core/sheet/columns.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "core/base/error.h"
#include "core/sheet/text.h"

namespace lintel::sheet {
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

std::optional<std::string> LabelKeyIn(const std::string& header) {
  constexpr const char* kPrefix = "label:";
  if (!absl::StartsWithIgnoreCase(header, kPrefix)) return std::nullopt;
  return Tidy(header.substr(std::string_view(kPrefix).size()));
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
  RowFilter& filter = FilterOn(condition.substr(0, negated ? equals - 1 : equals));
  const std::string value = condition.substr(equals + 1);
  negated ? filter.Forbid(value) : filter.Allow(value);
  return absl::OkStatus();
}

RowFilter& ColumnChoices::FilterOn(const std::string& header) {
  const auto filter = std::ranges::find(filters, HeaderKey(header), &RowFilter::name);
  return filter != filters.end() ? *filter
                                 : filters.emplace_back(RowFilter{header, HeaderKey(header)});
}

void RowFilter::Allow(const std::string& value) { any_of.insert(FilterValue(value)); }

void RowFilter::Forbid(const std::string& value) { none_of.insert(FilterValue(value)); }

bool RowFilter::Passes(const std::string& cell) const {
  const std::string folded = FilterValue(cell);
  return !none_of.contains(folded) && (any_of.empty() || any_of.contains(folded));
}

// emplace keeps a header's first meaning, so the user's choices win over the usual spellings.
HeaderReader::HeaderReader(const ColumnChoices& choices) : choices_(choices) {
  for (const std::string& header : choices.ignored) {
    meanings_.emplace(HeaderKey(header), Meaning{.ignored = true});
  }
  for (const auto& [field, header] : choices.headers) {
    meanings_.emplace(HeaderKey(header), Meaning{.field = field});
  }
  for (const auto& [label, header] : choices.label_headers) {
    meanings_.emplace(HeaderKey(header), Meaning{.label = label});
  }
  for (const Spellings& known : kSpellings) {
    if (choices.headers.contains(known.field)) continue;
    for (const absl::string_view key : absl::StrSplit(known.headers, ' ')) {
      meanings_.emplace(std::string(key), Meaning{.field = known.field});
    }
  }
  for (const RowFilter& filter : choices.filters) filters_[filter.name] = &filter;
}

Meaning HeaderReader::MeaningOf(const std::string& header) const {
  const std::string key = HeaderKey(header);
  const auto known = meanings_.find(key);
  Meaning meaning = known != meanings_.end() ? known->second : Meaning{.label = LabelKeyIn(header)};
  meaning.filtered = filters_.contains(key);
  return meaning;
}

bool HeaderReader::IsHeader(const std::vector<std::string>& cells) const {
  bool id = false;
  bool other = false;
  for (const std::string& cell : cells) {
    const Meaning meaning = MeaningOf(cell);
    (meaning.field == Field::kId ? id : other) |= meaning.IsUsed();
  }
  return id && other;
}

Columns HeaderReader::Read(const std::vector<std::string>& header) const {
  Columns columns;
  for (size_t i = 0; i < header.size(); ++i) {
    const Meaning& meaning = columns.meanings.emplace_back(MeaningOf(header[i]));
    size_t first = i;
    if (meaning.field) first = columns.fields.try_emplace(*meaning.field, i).first->second;
    if (meaning.label) first = columns.labels.try_emplace(*meaning.label, i).first->second;
    if (meaning.filtered) columns.filters.emplace(i, filters_.at(HeaderKey(header[i])));
    if (first == i) continue;
    columns.problem.Update(BadHeader(
        fmt::format(R"(The columns "{}" and "{}" mean the same. Say which to read, or ignore one.)",
                    header[first], header[i])));
  }
  columns.problem.Update(CheckAllFound(columns));
  return columns;
}

absl::Status HeaderReader::CheckAllFound(const Columns& columns) const {
  const auto absent = [](const std::string& chosen) {
    return BadHeader(fmt::format(
        "There is no column \"{}\" to read or filter on. Choose among the sheet's own.", chosen));
  };
  for (const auto& [field, chosen] : choices_.headers) {
    if (!columns.fields.contains(field)) return absent(chosen);
  }
  for (const auto& [label, chosen] : choices_.label_headers) {
    if (!columns.labels.contains(label)) return absent(chosen);
  }
  for (const RowFilter& filter : choices_.filters) {
    const auto applies = [&](const auto& column) { return column.second == &filter; };
    if (std::ranges::none_of(columns.filters, applies)) return absent(filter.header);
  }
  return absl::OkStatus();
}

}  // namespace lintel::sheet
