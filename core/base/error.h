#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <source_location>
#include <string>
#include <string_view>
#include <utility>

namespace lintel {

// Errors carry a stable UPPER_SNAKE reason for programs, and a message for people that names the
// cause and the remedy. docs/errors.md lists every reason.
absl::Status Error(absl::StatusCode code, std::string_view reason, std::string_view message);

// The reason given to Error(), or an empty string.
std::string ReasonOf(const absl::Status& status);

inline absl::Status InvalidArgument(std::string_view reason, std::string_view message) {
  return Error(absl::StatusCode::kInvalidArgument, reason, message);
}
inline absl::Status NotFound(std::string_view reason, std::string_view message) {
  return Error(absl::StatusCode::kNotFound, reason, message);
}
inline absl::Status AlreadyExists(std::string_view reason, std::string_view message) {
  return Error(absl::StatusCode::kAlreadyExists, reason, message);
}
inline absl::Status FailedPrecondition(std::string_view reason, std::string_view message) {
  return Error(absl::StatusCode::kFailedPrecondition, reason, message);
}
inline absl::Status PermissionDenied(std::string_view reason, std::string_view message) {
  return Error(absl::StatusCode::kPermissionDenied, reason, message);
}
inline absl::Status ResourceExhausted(std::string_view reason, std::string_view message) {
  return Error(absl::StatusCode::kResourceExhausted, reason, message);
}
inline absl::Status Unavailable(std::string_view reason, std::string_view message) {
  return Error(absl::StatusCode::kUnavailable, reason, message);
}
inline absl::Status DataLoss(std::string_view reason, std::string_view message) {
  return Error(absl::StatusCode::kDataLoss, reason, message);
}

[[noreturn]] void CheckFailed(const char* condition,
                              std::source_location where = std::source_location::current());

}  // namespace lintel

// For our own bugs. Whatever a caller can cause is a Status.
#define LINTEL_CHECK(condition) ((condition) ? void() : ::lintel::CheckFailed(#condition))

#define RETURN_IF_ERROR(expression)                                                           \
  do {                                                                                        \
    if (absl::Status lintel_status = (expression); !lintel_status.ok()) return lintel_status; \
  } while (false)

#define LINTEL_JOIN_TOKENS(a, b) a##b
#define LINTEL_JOIN(a, b) LINTEL_JOIN_TOKENS(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSIGN_OR_RETURN(target, ...)                                                       \
  auto LINTEL_JOIN(result_, __LINE__) = (__VA_ARGS__);                                      \
  if (!LINTEL_JOIN(result_, __LINE__).ok()) return LINTEL_JOIN(result_, __LINE__).status(); \
  target = *std::move(LINTEL_JOIN(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
