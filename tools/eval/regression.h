#pragma once

#include <Eigen/Core>

#include "tools/eval/trial.h"

// The LRA paper's regressions, in batch, from the Gram matrix alone.

namespace lintel::eval {

// The share of the eigenvalues' sum that LRA*, PCA and 2DPCA keep: the paper's delta.
inline constexpr double kKeptEnergy = 0.98;

// How many of these eigenvalues, largest first, it takes to reach kKeptEnergy.
Eigen::Index CountForEnergy(const Eigen::VectorXf& eigenvalues);

// Eq. 2, and eq. 8 if the trial has generic subjects, with the server's small ridge.
Scores LraScores(const Trial& trial);

// The same with the ridge of eq. 16.
Scores LraStarScores(const Trial& trial);

// The first `people` rows of LRA's W.
Eigen::MatrixXd LraBasis(const Trial& trial, Eigen::Index people);

// Minus the squared residual of eq. 17. LRC-1 regresses the probe on one person's photos (eq. 18);
// LRC-2 on everybody's, and then keeps one person's part (eq. 19).
Scores Lrc1Scores(const Trial& trial);
Scores Lrc2Scores(const Trial& trial);

}  // namespace lintel::eval
