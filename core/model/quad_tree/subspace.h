#pragma once

#include <Eigen/Core>

#include <span>
#include <vector>

// Samples are rows. Classes count from 0, and each has a sample.

namespace lintel {

// The eigenvalues of a symmetric matrix, largest first, and their eigenvectors as columns.
struct Spectrum {
  Eigen::VectorXf values;
  Eigen::MatrixXf vectors;
};
Spectrum SpectrumOf(const Eigen::MatrixXf& symmetric);

// The spectrum of A'A, where A is `rows`: at most `limit` axes, and none whose eigenvalue is mere
// rounding error. If that leaves none, it is one axis of zeros, on which all faces are alike.
Spectrum PrincipalAxes(const Eigen::MatrixXf& rows, Eigen::Index limit);

// The scatter matrices of eq. 1 as Sb = between' between and Sw = within' within.
struct Scatter {
  Eigen::MatrixXf between;
  Eigen::MatrixXf within;
  bool has_within = false;  // Somebody has two different samples.
};
Scatter SplitScatter(const Eigen::MatrixXf& samples, std::span<const int> classes);

// How a base classifier is fitted.
enum class SubspaceRecipe {
  // The paper's: min(classes, 100) principal axes, and the Euclidean distance.
  kPaper,
  // 200 axes, and the Euclidean distance between projections of unit length. With one photo a
  // person, each axis is divided by the root of its spread. docs/research/papers.md has the gain.
  kServed,
};

// How many principal axes the recipe takes.
Eigen::Index AxesFor(SubspaceRecipe recipe, std::span<const int> classes);

// LDA within some principal axes, then the nearest neighbour (eq. 6, 7). Without a within-class
// scatter there is no LDA.
class SubspaceClassifier {
 public:
  // The samples have zero mean, and `principal` is all or part of their spectrum.
  SubspaceClassifier(const Eigen::MatrixXf& samples, std::span<const int> classes,
                     const Spectrum& principal, SubspaceRecipe recipe);

  // From each probe (a row) to each class's nearest sample (a column), squared. Probes are centred
  // on the same mean as the samples were.
  Eigen::MatrixXf Distances(const Eigen::MatrixXf& probes) const;

 private:
  Eigen::MatrixXf Normalised(Eigen::MatrixXf projected) const;

  SubspaceRecipe recipe_;
  std::vector<int> classes_;
  Eigen::MatrixXf projection_;
  Eigen::MatrixXf gallery_;
};

// Adds one classifier's vote for each probe to `tally`, which has the shape of `distances`. To
// break ties it also subtracts a tiny multiple of each distance, never enough to outweigh a vote.
void Vote(const Eigen::MatrixXf& distances, Eigen::MatrixXd& tally);

}  // namespace lintel
