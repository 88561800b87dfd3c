#include "server/http/request_body.h"

#include <algorithm>

#include "server/api/runtime.h"
#include "server/api/wire.h"

namespace lintel {

RequestBody::~RequestBody() { budget_.Release(token_, reserved_); }

absl::Status RequestBody::Reserve(size_t size) {
  if (!budget_.Take(token_, size - reserved_)) return Overloaded();
  reserved_ = size;
  bytes_.reserve(size);
  return absl::OkStatus();
}

absl::Status RequestBody::Expect(uint64_t size) {
  return size <= max_bytes_ ? Reserve(size) : RequestTooLarge(max_bytes_);
}

absl::Status RequestBody::Append(std::string_view piece) {
  const size_t size = bytes_.size() + piece.size();
  if (size > max_bytes_) return RequestTooLarge(max_bytes_);
  if (size > reserved_) RETURN_IF_ERROR(Reserve(std::clamp(2 * reserved_, size, max_bytes_)));
  bytes_ += piece;
  return absl::OkStatus();
}

}  // namespace lintel
