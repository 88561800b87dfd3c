#pragma once

#include <string_view>

#include "server/api/transport.h"

// Requests that are not in Protobuf's binary form. They meet the same limits as those that are. A
// field that the request does not have is an error, since it may be a mistyped restriction.
namespace lintel {

// JSON may take this many times the bytes of the same text in the binary form.
constexpr size_t kJsonGrowth = 4;

absl::Status ParseJson(std::string_view json, Message& request, size_t max_text_bytes);

// Takes "person_id=alice&labels.site=north&cards=1&cards=2&raw.width=640".
absl::Status ParseQuery(std::string_view query, Message& request, size_t max_text_bytes);

// Whether a query names this field, as person_id or as personId.
bool QueryNames(std::string_view query, const google::protobuf::FieldDescriptor& field);

}  // namespace lintel
