#pragma once

#include <cstddef>
#include <mutex>
#include <string>

namespace lintel::eval {

// A bar on standard error, if that is a terminal. It is wiped when this object goes. Thread-safe.
class Progress {
 public:
  Progress(std::string label, size_t steps);
  ~Progress();

  void Step();

 private:
  void Draw() const;

  const std::string label_;
  const size_t steps_;
  const bool shown_;
  std::mutex mutex_;
  size_t done_ = 0;
};

}  // namespace lintel::eval
