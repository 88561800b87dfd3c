#include "core/model/quad_tree/ensemble.h"

#include <algorithm>

namespace lintel {
namespace {

// At most 256 rows whose scatter matrix is that of the faces, less its weakest axes. HalveLeaves is
// linear, so each tree can find its principal axes from these rows, in a time that does not grow
// with the gallery.
Eigen::MatrixXf Condensed(const Eigen::MatrixXf& centred) {
  constexpr Eigen::Index kMostRows = 256;
  if (centred.rows() <= kMostRows) return centred;
  const Spectrum principal = PrincipalAxes(centred, kMostRows);
  return principal.values.cwiseSqrt().asDiagonal() * principal.vectors.transpose();
}

}  // namespace

QuadTreeEnsemble::QuadTreeEnsemble(const Eigen::MatrixXf& faces, std::span<const int> classes,
                                   const QuadTreeOptions& options, SubspaceRecipe recipe)
    : mean_(faces.colwise().mean()),
      class_count_(std::ranges::max(classes) + 1),
      trees_(GrowTrees(DiscriminantTemplate(faces, classes), options)) {
  const Eigen::MatrixXf centred = faces.rowwise() - mean_;
  const Eigen::MatrixXf condensed = Condensed(centred);
  for (const QuadTree& tree : trees_) {
    const Spectrum principal =
        PrincipalAxes(HalveLeaves(tree, condensed), AxesFor(recipe, classes));
    classifiers_.emplace_back(HalveLeaves(tree, centred), classes, principal, recipe);
  }
}

Eigen::MatrixXd QuadTreeEnsemble::Votes(const Eigen::MatrixXf& probes) const {
  const Eigen::MatrixXf centred = probes.rowwise() - mean_;
  Eigen::MatrixXd tally = Eigen::MatrixXd::Zero(probes.rows(), class_count_);
  for (size_t i = 0; i < trees_.size(); ++i) {
    Vote(classifiers_[i].Distances(HalveLeaves(trees_[i], centred)), tally);
  }
  return tally;
}

}  // namespace lintel
