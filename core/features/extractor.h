#pragma once

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

#include <optional>
#include <string>

#include "core/base/types.h"
#include "core/face/face.h"

namespace lintel {

// Turns a face into a template, by hand-made features or by a neural network. Thread-safe.
class Extractor {
 public:
  virtual ~Extractor() = default;

  // The face cut from a photo, placed and lit as these features want it.
  virtual cv::Mat Crop(const cv::Mat& bgr, const Landmarks& landmarks) const = 0;

  // `crop` is CV_8UC3, of any size. A flat image has no features.
  virtual absl::StatusOr<std::optional<Template>> Extract(const cv::Mat& crop) const = 0;

  // The template to store for an enrolment photo whose crop gave `features`. Probes are compared
  // with it, and do not take this step.
  virtual absl::StatusOr<Template> ForEnrolment(const cv::Mat& /*crop*/, Template features) const {
    return features;
  }

  virtual size_t Size() const = 0;

  // Changes whenever the same image would give other features.
  virtual std::string Recipe() const = 0;
};

}  // namespace lintel
