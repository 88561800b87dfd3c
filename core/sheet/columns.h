#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace lintel::sheet {

// The numbers are the API's.
enum class Field {
  kId = 1,
  kPhoto,
  kName,
  kFirstName,
  kLastName,
  kLabels,
  kCards,
  kValidFrom,
  kValidUntil
};

// What a row's cell must hold, or must not, whatever the case.
struct RowFilter {
  std::string header;
  std::string name;                                 // The same however the header was spelt.
  std::set<std::string> any_of = {}, none_of = {};  // Folded.

  void Allow(const std::string& value);
  void Forbid(const std::string& value);
  bool Passes(const std::string& cell) const;
};

// What the user says of headers that Lintel does not know, or knows wrongly.
struct ColumnChoices {
  std::map<Field, std::string> headers = {};
  std::map<std::string, std::string> label_headers = {};  // By label key.
  std::vector<std::string> ignored = {};
  bool ignore_others = false;
  std::vector<RowFilter> filters = {};  // One for each column.

  // Takes "valid_until=Contract ends" or "label:site=Office".
  absl::Status Choose(const std::string& choice);
  // Takes "Status=Active" or "Status!=Terminated".
  absl::Status Filter(const std::string& condition);
  // Adds one if that column has none.
  RowFilter& FilterOn(const std::string& header);
};

// What one column is for. It may be both read and filtered on.
struct Meaning {
  std::optional<Field> field = {};
  std::optional<std::string> label = {};  // For a column such as "label:site", its key.
  bool ignored = false;
  bool filtered = false;

  bool IsUsed() const { return field || label || filtered; }
  bool IsUnread() const { return !IsUsed() && !ignored; }
};

// What the cells of a row mean, by their index.
struct Columns {
  std::vector<Meaning> meanings;
  std::map<Field, size_t> fields;
  std::map<std::string, size_t> labels;
  std::map<size_t, const RowFilter*> filters;  // Those of the ColumnChoices.
  // BAD_HEADER if two columns mean the same, or a chosen one is not there.
  absl::Status problem;
};

// Knows the usual headers, and the user's choices, which must outlive it.
class HeaderReader {
 public:
  explicit HeaderReader(const ColumnChoices& choices);

  // Whether a row names an id column and one more that is read, and so is no title above the
  // header.
  bool IsHeader(const std::vector<std::string>& cells) const;
  Columns Read(const std::vector<std::string>& header) const;

 private:
  Meaning MeaningOf(const std::string& header) const;
  absl::Status CheckAllFound(const Columns& columns) const;

  const ColumnChoices& choices_;
  // By a header's key, which leaves out case, spaces and punctuation.
  std::map<std::string, Meaning> meanings_;
  std::map<std::string, const RowFilter*> filters_;
};

}  // namespace lintel::sheet
