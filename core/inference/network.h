#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/inference/manifest.h"

namespace lintel {

struct NetworkOptions {
  cv::Size input_size;
  // For a detector, the groups for JoinHeads. Without any, the first output alone is returned.
  std::vector<std::vector<std::string>> heads = {};
  // Not compiled until its first use, or Networks::Prepare.
  bool lazy = false;
};

// One neural network at one input size, in 32-bit floats on the CPU.
//
// Run is thread-safe and computes on its caller's thread alone. OpenVINO serialises the callers of
// one compiled model, so each caller borrows its own copy, and another is made whenever all are in
// use. Memory therefore depends only on the number of concurrent callers: one copy each, or at most
// two if they call during Prepare.
class Network {
 public:
  using Outputs = std::vector<std::vector<float>>;

  virtual ~Network() = default;

  // `bgr` is CV_8UC3, of the input size. Every value returned is finite.
  virtual absl::StatusOr<Outputs> Run(const cv::Mat& bgr) const = 0;
  // Makes copies ahead of need, until there are `callers` of them. Thread-safe.
  virtual absl::Status Prepare(int callers) const = 0;

  virtual cv::Size InputSize() const = 0;
  virtual size_t OutputSize(size_t index) const = 0;
};

// Loads networks, and keeps a list of them. Thread-safe.
class Networks {
 public:
  using List = std::vector<std::shared_ptr<const Network>>;

  // One network for each of `uses`. Checks the files' hashes, compiles and runs once. Errors have
  // the reason MODEL_MISSING.
  absl::StatusOr<List> Load(const Manifest& manifest, const std::vector<NetworkOptions>& uses);

  // Calls Network::Prepare on every network loaded so far, so that no caller waits for a copy.
  absl::Status Prepare(int callers) const;

 private:
  mutable std::mutex mutex_;
  List loaded_;
};

}  // namespace lintel
