#include "client/status.h"

#include <absl/strings/cord.h>

namespace lintel::client {
namespace {

constexpr const char* kReasonPayload = "lintel-reason";

}  // namespace

std::string ReasonOf(const absl::Status& status) {
  return std::string(status.GetPayload(kReasonPayload).value_or(absl::Cord()));
}

absl::Status WithReason(absl::Status status, const std::string& reason) {
  status.SetPayload(kReasonPayload, absl::Cord(reason));
  return status;
}

}  // namespace lintel::client
