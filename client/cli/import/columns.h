#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <vector>

namespace lintel::cli {

enum class Field {
  kId,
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
  std::vector<std::string> any_of = {}, none_of = {};  // Folded.

  // The same however the header was spelt.
  std::string Name() const;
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
};

// What the cells of a row mean, by their index.
struct Columns {
  std::map<Field, size_t> fields;
  std::map<std::string, size_t> labels;  // Columns such as "label:site", by key.
  std::map<size_t, RowFilter> filters;
  std::vector<size_t> unread;  // Nor ignored by name.
};

// Whether a row names an id column and one more that is read, and so is no title above the header.
bool IsHeader(const std::vector<std::string>& cells, const ColumnChoices& choices);

absl::StatusOr<Columns> FindColumns(const std::vector<std::string>& header,
                                    const ColumnChoices& choices);

}  // namespace lintel::cli
