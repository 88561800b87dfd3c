#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "core/base/time.h"
#include "core/base/types.h"

namespace lintel {

// When each door's token last called this server. Thread-safe.
class LastCalls {
 public:
  void Note(RecordNumber token, Time now) {
    const std::scoped_lock lock(mutex_);
    times_[token] = now;
  }

  std::optional<Time> Of(RecordNumber token) const {
    const std::scoped_lock lock(mutex_);
    const auto found = times_.find(token);
    return found != times_.end() ? std::optional(found->second) : std::nullopt;
  }

 private:
  mutable std::mutex mutex_;
  std::map<RecordNumber, Time> times_;
};

}  // namespace lintel
