#include "server/http/json_request.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <event2/http.h>
#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver_util.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <memory>
#include <vector>

#include "core/base/error.h"
#include "server/api/wire.h"

namespace lintel {
namespace {

using Field = google::protobuf::FieldDescriptor;
using Type = google::protobuf::Descriptor;

// Windows programs put it before the JSON that they save.
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kMaxQuotedBytes = 300;

const Field* FindField(const Type& type, const std::string& name) {
  const Field* field = type.FindFieldByName(name);
  return field != nullptr ? field : type.FindFieldByCamelcaseName(name);
}

// A request's JSON with its images taken out. Protobuf's parser would copy each of them five times.
struct SplitJson {
  std::string text;
  std::vector<std::pair<const Field*, std::string_view>> images;  // As JSON strings, with quotes.
};

// The JSON string at the start of `json`, with its quotes. If it is never closed, all of `json`.
std::string_view LeadingString(std::string_view json) {
  for (size_t end = json.find('"', 1); end != json.npos; end = json.find('"', end + 1)) {
    const size_t backslashes = end - 1 - json.find_last_not_of('\\', end - 1);
    if (backslashes % 2 == 0) return json.substr(0, end + 1);
  }
  return json;
}

// This scanner tracks only strings and nesting. Protobuf's parser then validates the text that is
// left.
absl::StatusOr<SplitJson> TakeImagesOut(std::string_view json, const Type& type,
                                        size_t max_text_bytes) {
  SplitJson split;
  const Field* field = nullptr;  // The top-level field whose value is being read.
  bool in_value = false;
  size_t values = 0;
  for (int depth = 0; !json.empty();) {
    const char next = json.front();
    const std::string_view token = next == '"' ? LeadingString(json) : json.substr(0, 1);
    json.remove_prefix(token.size());
    if (next == '\'') {
      return InvalidArgument("MALFORMED_REQUEST",
                             "JSON's strings are in double quotes. Replace '.");
    }
    const bool is_image =
        next == '"' && in_value && field != nullptr && field->type() == Field::TYPE_BYTES;
    const std::string_view text = is_image ? R"("")" : token;
    // Millions of empty values would take seconds to parse.
    if (split.text.size() + text.size() > kJsonGrowth * max_text_bytes ||
        ((is_image || next == ',') && ++values > max_text_bytes / 4)) {
      return TooMuchText(max_text_bytes);
    }
    split.text += text;
    if (is_image) split.images.emplace_back(field, token);
    if (next == '"' && !in_value) {
      field = FindField(type, std::string(token.substr(1, token.size() - 2)));
    }
    if (next == '{' || next == '[') ++depth;
    if (next == '}' || next == ']') --depth;
    if (depth == 1 && (next == ':' || next == ',')) in_value = next == ':';
    if (depth == 1 && next == ',') field = nullptr;
  }
  return split;
}

absl::StatusOr<std::string> DecodeImage(const Field& field, std::string_view quoted) {
  std::string unescaped;
  absl::string_view base64(quoted.data() + 1, quoted.size() - 2);
  // Some encoders write / as \/, or + as \u002B.
  if (base64.find('\\') != base64.npos) {
    nlohmann::json text = nlohmann::json::parse(quoted, nullptr, /*allow_exceptions=*/false);
    if (text.is_string()) base64 = unescaped = std::move(text.get_ref<std::string&>());
  }
  std::string bytes;
  if (absl::Base64Unescape(base64, &bytes) || absl::WebSafeBase64Unescape(base64, &bytes)) {
    return bytes;
  }
  return InvalidArgument("MALFORMED_REQUEST",
                         fmt::format("\"{}\" is not base64. Send the file's bytes in base64, with "
                                     "no \"data:\" before them.",
                                     field.json_name()));
}

// Converts to the binary form first, whose limits are checked before any message is built.
absl::Status ParseText(const std::string& json, Message& request, size_t max_text_bytes) {
  namespace util = google::protobuf::util;
  // Only under this prefix does the parser know times and field masks. The host is never contacted.
  const std::string prefix = "type.googleapis.com";
  static const std::unique_ptr<util::TypeResolver> types(util::NewTypeResolverForDescriptorPool(
      prefix, google::protobuf::DescriptorPool::generated_pool()));
  std::string binary;
  const auto status =
      util::JsonToBinaryString(types.get(), prefix + "/" + request.GetTypeName(), json, &binary);
  if (!status.ok()) {
    return InvalidArgument(
        "MALFORMED_REQUEST",
        fmt::format("This is not a {}; /openapi.json has its fields. {}", request.GetTypeName(),
                    std::string(status.message().substr(0, kMaxQuotedBytes))));
  }
  return ParseBinary(binary, request, max_text_bytes);
}

std::string PercentDecoded(const std::string& text) {
  size_t size = 0;
  const std::unique_ptr<char, decltype(&free)> decoded(
      evhttp_uridecode(text.c_str(), /*decode_plus=*/1, &size), free);
  return {decoded.get(), size};
}

std::vector<std::pair<std::string, std::string>> Parameters(std::string_view query) {
  std::vector<std::pair<std::string, std::string>> parameters;
  for (const absl::string_view part : absl::StrSplit(std::string(query), '&', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> both = absl::StrSplit(part, absl::MaxSplits('=', 1));
    parameters.emplace_back(PercentDecoded(both.first), PercentDecoded(both.second));
  }
  return parameters;
}

}  // namespace

absl::Status ParseJson(std::string_view json, Message& request, size_t max_text_bytes) {
  if (json.starts_with(kByteOrderMark)) json.remove_prefix(kByteOrderMark.size());
  if (json.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const SplitJson split,
                   TakeImagesOut(json, *request.GetDescriptor(), max_text_bytes));
  RETURN_IF_ERROR(ParseText(split.text, request, max_text_bytes));
  const google::protobuf::Reflection& fields = *request.GetReflection();
  for (const auto& [field, quoted] : split.images) fields.ClearField(&request, field);
  for (const auto& [field, quoted] : split.images) {
    ASSIGN_OR_RETURN(std::string image, DecodeImage(*field, quoted));
    field->is_repeated() ? fields.AddString(&request, field, std::move(image))
                         : fields.SetString(&request, field, std::move(image));
  }
  return request.ByteSizeLong() <= kMaxMessageBytes ? absl::OkStatus()
                                                    : RequestTooLarge(kMaxMessageBytes);
}

absl::Status ParseQuery(std::string_view query, Message& request, size_t max_text_bytes) {
  const auto refuse = [&](const std::string& name, std::string_view why) {
    return InvalidArgument("MALFORMED_REQUEST",
                           fmt::format("The query's \"{}\" {}. /openapi.json has the fields of {}.",
                                       name, why, request.GetTypeName()));
  };
  nlohmann::json json = nlohmann::json::object();
  for (const auto& [name, value] : Parameters(query)) {
    const size_t dot = name.find('.');
    const Field* field = FindField(*request.GetDescriptor(), name.substr(0, dot));
    if (field == nullptr || field->type() == Field::TYPE_BYTES) return refuse(name, "is no field");
    nlohmann::json& whole = json[field->name()];
    const bool is_part = dot != name.npos;
    if (field->is_map() && !is_part)
      return refuse(name, "needs a key, as in " + name + ".site=north");
    if (field->is_repeated() && !field->is_map()) {
      if (is_part) return refuse(name, "is no field");
      whole.push_back(value);
      continue;
    }
    const bool is_taken =
        is_part ? whole.is_string() || whole.contains(name.substr(dot + 1)) : !whole.is_null();
    if (is_taken) return refuse(name, "stands twice");
    (is_part ? whole[name.substr(dot + 1)] : whole) = value;
  }
  try {
    return json.empty() ? absl::OkStatus() : ParseText(json.dump(), request, max_text_bytes);
  } catch (const nlohmann::json::type_error&) {
    return InvalidArgument("MALFORMED_REQUEST",
                           "The query is not UTF-8. Percent-encode it as that.");
  }
}

bool QueryNames(std::string_view query, const Field& field) {
  return std::ranges::any_of(Parameters(query), [&](const auto& parameter) {
    return FindField(*field.containing_type(), parameter.first) == &field;
  });
}

}  // namespace lintel
