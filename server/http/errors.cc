#include "server/http/errors.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <nlohmann/json.hpp>

#include <map>

#include "core/base/error.h"
#include "server/api/wire.h"

namespace lintel {
namespace {

// Connect's mapping from codes to statuses. Faults of HTTP itself have statuses of their own.
int HttpStatusOf(const absl::Status& error) {
  static const std::map<std::string, int> by_reason = {
      {"WRONG_METHOD", 405},       {"REQUEST_TOO_SLOW", 408}, {"REQUEST_TOO_LARGE", 413},
      {"WRONG_CONTENT_TYPE", 415}, {"HEADER_TOO_LARGE", 431}, {"UNKNOWN_PATH", 404}};
  using enum absl::StatusCode;
  static const std::map<absl::StatusCode, int> by_code = {
      {kInvalidArgument, 400},   {kFailedPrecondition, 400},
      {kOutOfRange, 400},        {kUnauthenticated, 401},
      {kPermissionDenied, 403},  {kNotFound, 404},
      {kAlreadyExists, 409},     {kAborted, 409},
      {kResourceExhausted, 429}, {kCancelled, 499},
      {kUnimplemented, 501},     {kUnavailable, 503},
      {kDeadlineExceeded, 504}};
  if (const auto found = by_reason.find(ReasonOf(error)); found != by_reason.end())
    return found->second;
  return by_code.contains(error.code()) ? by_code.at(error.code()) : 500;
}

// A google.rpc.ErrorInfo, which is where Connect's clients look for a reason. It is encoded by
// hand: 0x0A is the tag of field 1, `reason`.
nlohmann::json ReasonDetail(const std::string& reason) {
  const std::string bytes = std::string{'\x0A', static_cast<char>(reason.size())} + reason;
  std::string base64 = absl::Base64Escape(bytes);
  std::erase(base64, '=');
  return {{"type", "google.rpc.ErrorInfo"}, {"value", base64}};
}

}  // namespace

std::string ErrorJson(const absl::Status& error) {
  const std::string reason = ReasonOf(error);
  const nlohmann::json json = {
      // Connect spells this one code its own way.
      {"code", absl::IsCancelled(error)
                   ? "canceled"
                   : absl::AsciiStrToLower(absl::StatusCodeToString(error.code()))},
      {"reason", reason},
      {"message", std::string(error.message().substr(0, kMaxErrorBytes))},
      {"details", nlohmann::json::array({ReasonDetail(reason)})}};
  // A message may quote bytes that are not UTF-8.
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

HttpResponse ErrorResponse(const absl::Status& error) {
  HttpResponse response{HttpStatusOf(error), "application/json", ErrorJson(error) + "\n"};
  response.headers.emplace_back("Lintel-Reason", ReasonOf(error));
  if (absl::IsUnauthenticated(error)) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

}  // namespace lintel
