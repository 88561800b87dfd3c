#pragma once

#include <string>
#include <string_view>

#include "core/base/error.h"
#include "server/runtime/byte_budget.h"

namespace lintel {

// A request's bytes as they arrive, counted against its token's share of the port's memory.
class RequestBody {
 public:
  RequestBody(ByteBudget& budget, RecordNumber token, size_t max_bytes)
      : budget_(budget), token_(token), max_bytes_(max_bytes) {}
  RequestBody(const RequestBody&) = delete;
  RequestBody& operator=(const RequestBody&) = delete;
  ~RequestBody();

  // Refuses a body by the size that it announces, before any of it is read.
  absl::Status Expect(uint64_t size) { return MakeRoom(size); }
  absl::Status Append(std::string_view piece);

  std::string_view bytes() const { return bytes_; }

 private:
  absl::Status MakeRoom(size_t size);

  ByteBudget& budget_;
  const RecordNumber token_;
  const size_t max_bytes_;
  size_t charged_ = 0;
  std::string bytes_;
};

}  // namespace lintel
