#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/error.h"

namespace lintel {

// An address to listen on, from a flag.
struct Address {
  // Takes "host:port" or "[host]:port".
  static absl::StatusOr<Address> Parse(std::string_view flag, const std::string& text);

  bool IsLoopback() const;
  // Every interface.
  bool IsWildcard() const;
  absl::Status CannotListen() const;

  std::string flag, text, host;
  uint16_t port = 0;
};

}  // namespace lintel
