#pragma once

#include <cmath>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "core/model/narrow/narrow_lra.h"
#include "tests/support/support.h"

namespace lintel::testing {

inline std::map<std::string, double> TestConstants() {
  return {{"min_rate", 1e-5},        {"max_rate", 0.01},
          {"measured_people", 1000}, {"lone_threshold", 0.55},
          {"crowd_threshold", 0.5},  {"likeness_weight", 0.15},
          {"generic_weight", 0.01},  {"degradation_weight", 0.1},
          {"stricter_step", 0.08},   {"looser_step", 0.04},
          {"margin", 0.05},          {"different_below", 0.33}};
}

inline Calibration TestCalibration() { return Must(Calibration::From(TestConstants())); }

// Seeded stand-ins for embeddings.
class Faces {
 public:
  explicit Faces(size_t width, unsigned seed = 1) : width_(width), random_(seed) {}

  // A random unit vector.
  Template New() { return Near(Template(width_), 0); }

  // A unit vector at about this cosine from `face`.
  Template Near(const Template& face, double cosine) {
    Template near(width_);
    const double spread = std::sqrt((1 - cosine * cosine) / width_);
    double energy = 0;
    for (size_t i = 0; i < width_; ++i) {
      near[i] = cosine * face[i] + spread * normal_(random_);
      energy += near[i] * near[i];
    }
    for (float& value : near) value /= std::sqrt(energy);
    return near;
  }

  std::vector<Template> Photos(const Template& face, size_t count, double cosine = 0.85) {
    std::vector<Template> photos(count);
    for (Template& photo : photos) photo = Near(face, cosine);
    return photos;
  }

 private:
  size_t width_;
  std::mt19937 random_;
  std::normal_distribution<double> normal_;
};

}  // namespace lintel::testing
