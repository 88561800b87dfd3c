#pragma once

#include <cmath>
#include <cstddef>
#include <random>
#include <vector>

#include "core/base/types.h"
#include "core/model/model.h"

namespace lintel::testing {

// Unit vectors made like faces: a part that everybody shares, a person's own, and a photo's noise.
class SyntheticFaces {
 public:
  explicit SyntheticFaces(size_t size) : size_(size), common_(Direction()) {}

  Template Direction() {
    Template values(size_);
    for (float& value : values) value = uniform_(generator_);
    return Unit(values);
  }

  Template Person() { return Mix(common_, Direction(), 1); }
  Template Photo(const Template& person, float noise = 0.4F) {
    return Mix(person, Direction(), noise);
  }
  std::vector<Template> Photos(const Template& person, int count, float noise = 0.4F) {
    std::vector<Template> photos(count);
    for (Template& photo : photos) photo = Photo(person, noise);
    return photos;
  }

  static Template Mix(Template base, const Template& other, float weight) {
    for (size_t i = 0; i < base.size(); ++i) base[i] += weight * other[i];
    return Unit(base);
  }

 private:
  static Template Unit(Template values) {
    float squares = 0;
    for (const float value : values) squares += value * value;
    for (float& value : values) value /= std::sqrt(squares);
    return values;
  }

  size_t size_;
  std::mt19937 generator_{11};
  std::uniform_real_distribution<float> uniform_{-1, 1};
  Template common_;
};

inline Ranking RankEveryone(Model& model, const Template& probe) {
  return model.Snapshot()->Rank({.probes = {&probe, 1}, .candidates = 100'000});
}

}  // namespace lintel::testing
