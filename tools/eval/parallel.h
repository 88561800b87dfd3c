#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <thread>
#include <vector>

#include "tools/eval/progress.h"

namespace lintel::eval {

// Calls `step(i)` for each i below `count`, on several threads and under a progress bar.
template <typename Step>
void InParallel(const std::string& label, size_t count, int threads, const Step& step) {
  Progress progress(label, count);
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> workers(threads);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      for (size_t i = next++; i < count; i = next++) {
        step(i);
        progress.Step();
      }
    });
  }
  for (std::jthread& worker : workers) worker.join();
}

}  // namespace lintel::eval
