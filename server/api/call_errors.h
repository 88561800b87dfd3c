#pragma once

#include "core/base/error.h"

// Errors that can end any call, on any transport.
namespace lintel {

inline absl::Status Overloaded() {
  return Unavailable("OVERLOADED",
                     "The server's queue is full. Try again after a pause, or give it more cores.");
}

inline absl::Status ServerStopping() {
  return Unavailable("SERVER_STOPPING", "The server is stopping. Connect again.");
}

inline absl::Status CallerGone() {
  return Error(absl::StatusCode::kCancelled, "CANCELLED", "The caller has gone.");
}

}  // namespace lintel
