#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

#include <memory>
#include <string>
#include <vector>

#include "core/inference/manifest.h"

namespace lintel {

struct NetworkOptions {
  cv::Size input_size;
  // The outputs to return, in this order. None means the first.
  std::vector<std::string> outputs = {};
  // Copies to make at once, so that this many callers never wait for one.
  int callers = 1;
};

// One neural network at one input size, in 32-bit floats on the CPU.
//
// Run is thread-safe and computes on its caller's thread alone. OpenVINO serialises the callers of
// one compiled model, so each caller borrows a copy of its own, and another is made whenever
// all are in use. Memory thus follows the largest number of simultaneous callers, and nothing else.
class Network {
 public:
  using Outputs = std::vector<std::vector<float>>;

  // Checks the files' hashes, compiles and runs once. Errors have the reason MODEL_MISSING.
  static absl::StatusOr<std::unique_ptr<const Network>> Load(const Manifest& manifest,
                                                             const NetworkOptions& options);
  virtual ~Network() = default;

  // `bgr` is CV_8UC3, of the input size. Every value returned is finite.
  virtual absl::StatusOr<Outputs> Run(const cv::Mat& bgr) const = 0;

  virtual cv::Size InputSize() const = 0;
  virtual size_t OutputSize(size_t index) const = 0;
};

}  // namespace lintel
