#pragma once

#include <cstddef>
#include <map>
#include <mutex>

#include "core/base/types.h"

namespace lintel {

// Memory that several owners share. Each may hold three times what is left free, so a large holder
// is refused while there is still room for small ones (the "dynamic threshold" of network
// switches). Thread-safe.
class ByteBudget {
 public:
  // An owner that is alone may hold `most`. All together stay under a third more.
  explicit ByteBudget(size_t most) : most_(most) {}

  bool Fits(RecordNumber owner, size_t bytes) const;
  // False if the bytes do not fit, unless `force` is set.
  bool Take(RecordNumber owner, size_t bytes, bool force = false);
  void Release(RecordNumber owner, size_t bytes);

 private:
  bool FitsLocked(RecordNumber owner, size_t bytes) const;

  const size_t most_;
  mutable std::mutex mutex_;
  std::map<RecordNumber, size_t> held_;
  size_t total_ = 0;
};

}  // namespace lintel
