#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "core/site/engine.h"

namespace lintel {

// Puts calls whose token was refused into the audit log, at a rate that cannot fill it. Each token
// has its own allowance, so that a flood of guesses does not hide a stolen terminal. Thread-safe.
class RefusedTokens {
 public:
  static constexpr int kEventsPerMinute = 10;

  // `token` is 0 for a secret that the server does not know.
  void Record(Engine& engine, RecordNumber token, const absl::Status& refusal,
              const std::string& rpc, const std::string& peer,
              std::chrono::steady_clock::time_point now = std::chrono::steady_clock::now());

 private:
  struct Allowance {
    std::chrono::steady_clock::time_point renewed_at;
    int left = 0;
    int64_t unrecorded = 0;
  };

  std::mutex mutex_;
  std::map<RecordNumber, Allowance> allowances_;
};

}  // namespace lintel
