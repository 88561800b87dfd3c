#pragma once

#include <Eigen/Core>

#include <span>
#include <vector>

#include "core/base/types.h"
#include "core/model/quad_tree/quad_tree.h"
#include "core/model/quad_tree/subspace.h"

namespace lintel {

// The Random Quad-Tree ensemble, fitted: L trees, and a PCA+LDA classifier on each tree's view of
// the faces. Immutable.
class QuadTreeEnsemble {
 public:
  // `faces` come from EqualisedFaces(), and there is at least one. Classes count from 0.
  QuadTreeEnsemble(const Eigen::MatrixXf& faces, std::span<const int> classes,
                   const QuadTreeOptions& options, SubspaceRecipe recipe = SubspaceRecipe::kServed);

  // A row a probe and a column a class, as Vote() counts.
  Eigen::MatrixXd Votes(const Eigen::MatrixXf& probes) const;

 private:
  Eigen::RowVectorXf mean_;
  Eigen::Index class_count_;
  std::vector<QuadTree> trees_;
  std::vector<SubspaceClassifier> classifiers_;
};

}  // namespace lintel
