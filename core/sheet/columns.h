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

// The values that a column's cell must, or must not, have. Case is ignored.
struct RowFilter {
  std::string header;
  // The header without case, spaces or punctuation.
  std::string name;
  std::set<std::string> any_of = {}, none_of = {};  // Folded.

  void Allow(const std::string& value);
  void Forbid(const std::string& value);
  bool Passes(const std::string& cell) const;
};

// The user's choices for columns that Lintel does not know, or would misread.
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
  // Returns the column's filter, and adds one if it has none.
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
  std::map<size_t, const RowFilter*> filters;  // They point into the ColumnChoices.
  // BAD_HEADER if two columns mean the same, or a chosen one is not there.
  absl::Status problem;
};

// Finds what columns mean, from the usual headers and the user's choices. The choices must outlive
// it.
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
