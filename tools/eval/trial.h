#pragma once

#include <Eigen/Core>

#include <vector>

#include "tools/eval/corpus.h"

namespace lintel::eval {

// A split as one kind of features sees it: only photos that have a template. Each class has a photo
// in the gallery, and a class's photos stand together.
struct Trial {
  std::vector<const Template*> TemplatesOf(const std::vector<int>& photos) const {
    std::vector<const Template*> templates;
    templates.reserve(photos.size());
    for (const int photo : photos) templates.push_back(&table.templates[photo]);
    return templates;
  }

  const FeatureTable& table;
  const Eigen::MatrixXd& gram;  // Of all the table's templates, for a method that asks for it.
  const EvalSettings& settings;
  std::vector<std::vector<int>> people;
  std::vector<int> gallery;  // The people's photos, joined.
  std::vector<int> classes;  // The person of each, as an index into `people`.
  std::vector<int> probes;
  std::vector<std::vector<int>> generic;  // Two or more photos of each subject.
};

// A row a probe and a column a person. Higher is more alike.
using Scores = Eigen::MatrixXd;

}  // namespace lintel::eval
