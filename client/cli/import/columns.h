#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <vector>

namespace lintel::cli {

enum class Field { kId, kPhoto, kName, kFirstName, kLastName, kLabels, kValidFrom, kValidUntil };

// What the user says of headers that Lintel does not know, or knows wrongly.
struct ColumnChoices {
  std::map<Field, std::string> headers = {};
  std::map<std::string, std::string> label_headers = {};  // By label key.
  std::vector<std::string> ignored = {};

  // Takes "valid_until=Contract ends" or "label:site=Office".
  absl::Status Choose(const std::string& choice);
};

// What the cells of a row mean, by their index.
struct Columns {
  std::map<Field, size_t> fields;
  std::map<std::string, size_t> labels;  // Columns such as "label:site", by key.
  std::vector<size_t> unknown;           // Neither read nor ignored on request.
};

// Whether a row names an id column and one more that is read, and so is no title above the header.
bool IsHeader(const std::vector<std::string>& cells, const ColumnChoices& choices);

absl::StatusOr<Columns> FindColumns(const std::vector<std::string>& header,
                                    const ColumnChoices& choices);

// Whether a header is one under which HR tells leavers from staff.
bool IsStatusHeader(const std::string& header);

}  // namespace lintel::cli
