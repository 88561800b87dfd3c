#include "server/http/request_body.h"

#include <new>

#include "server/api/call_errors.h"
#include "server/api/wire.h"
#include "server/http/client_socket.h"

namespace lintel {
namespace {

// A body this large is handled at a low priority. A door's frame is smaller, unless it is bare
// pixels.
constexpr size_t kLargeBodyBytes = size_t{2} << 20;

}  // namespace

RequestBody::~RequestBody() { budget_.Release(token_, charged_); }

absl::Status RequestBody::MakeRoom(size_t size) {
  if (size > max_bytes_) return RequestTooLarge(max_bytes_);
  if (!budget_.Take(token_, size - charged_)) return Overloaded();
  charged_ = size;
  if (size < kLargeBodyBytes) return absl::OkStatus();
  YieldToDoors();
  try {
    // Pages cost nothing until they are written, and a block this large goes back to the system
    // when it is freed. Growing step by step would leave each thread's heap large for good.
    bytes_.reserve(max_bytes_);
  } catch (const std::bad_alloc&) {
    return Overloaded();
  }
  return absl::OkStatus();
}

absl::Status RequestBody::Append(std::string_view piece) {
  if (const size_t size = bytes_.size() + piece.size(); size > charged_)
    RETURN_IF_ERROR(MakeRoom(size));
  bytes_ += piece;
  return absl::OkStatus();
}

}  // namespace lintel
