#include "tools/eval/methods.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/model/quad_tree/ensemble.h"
#include "tools/eval/regression.h"
#include "tools/eval/splits.h"

namespace lintel::eval {
namespace {

Scores Unscored(const Trial& trial) {
  return Scores::Constant(trial.probes.size(), trial.people.size(),
                          -std::numeric_limits<double>::infinity());
}

// Scores each person by their photo of least `distance(probe, photo)`, both counted from 0.
template <typename Distance>
Scores NearestNeighbour(const Trial& trial, const Distance& distance) {
  Scores scores = Unscored(trial);
  for (size_t probe = 0; probe < trial.probes.size(); ++probe) {
    for (size_t photo = 0; photo < trial.gallery.size(); ++photo) {
      double& score = scores(probe, trial.classes[photo]);
      score = std::max<double>(score, -distance(probe, photo));
    }
  }
  return scores;
}

// An embedding has the narrow form, which only the server's model implements.
Scores AnyLraScores(const Trial& trial) {
  if (!trial.table.calibration) return LraScores(trial);
  const auto model = trial.table.MakeModel(Method::kLra, {});
  RecordNumber number = 0;
  for (const auto& own : trial.people) model->SetPerson(++number, trial.table.Gather(own));
  for (const auto& own : trial.generic) model->AddGeneric(++number, trial.table.Gather(own));
  const auto snapshot = model->Snapshot();
  Scores scores = Unscored(trial);
  for (size_t i = 0; i < trial.probes.size(); ++i) {
    const Template& probe = trial.table.templates[trial.probes[i]];
    const Ranking ranking = snapshot->Rank({.probes = {&probe, 1}, .candidates = kDeepestRank});
    for (const Candidate& c : ranking.candidates) scores(i, c.person - 1) = c.score;
  }
  return scores;
}

// Eigenfaces from the Gram matrix: with A the centred gallery and A'A u = s u, an axis is
// A u / sqrt(s). The mean's own projection is common to both sides of a distance.
Scores PcaScores(const Trial& trial) {
  const auto centred = [&](const std::vector<int>& photos) -> Eigen::MatrixXf {
    const Eigen::MatrixXd products = trial.gram(photos, trial.gallery);
    return (products.colwise() - products.rowwise().mean()).cast<float>();
  };
  const Eigen::MatrixXf half = centred(trial.gallery);
  const Spectrum spectrum = SpectrumOf(half.rowwise() - half.colwise().mean());
  const Eigen::Index kept = CountForEnergy(spectrum.values);
  const Eigen::MatrixXf axes = spectrum.vectors.leftCols(kept) *
                               spectrum.values.head(kept).cwiseSqrt().cwiseInverse().asDiagonal();
  const Eigen::MatrixXf gallery = Eigen::MatrixXf(half * axes).transpose();
  const Eigen::MatrixXf probes = Eigen::MatrixXf(centred(trial.probes) * axes).transpose();
  return NearestNeighbour(trial,
                          [&](int p, int g) { return (probes.col(p) - gallery.col(g)).norm(); });
}

// Yang's 2DPCA: the principal axes of the images' rows, and the sum over axes of the distances
// between the images' projections.
Scores TwoDimensionalPcaScores(const Trial& trial) {
  constexpr int kSide = 2 * kTreeSide;
  const auto image = [&](int photo) -> Eigen::MatrixXf {
    return Eigen::MatrixXf::Map(trial.table.templates[photo].data(), kSide, kSide).transpose();
  };
  Eigen::MatrixXf mean = Eigen::MatrixXf::Zero(kSide, kSide);
  for (const int photo : trial.gallery) mean += image(photo) / trial.gallery.size();
  Eigen::MatrixXf rows(trial.gallery.size() * kSide, kSide);
  for (size_t i = 0; i < trial.gallery.size(); ++i) {
    rows.middleRows(i * kSide, kSide) = image(trial.gallery[i]) - mean;
  }
  const Spectrum spectrum = PrincipalAxes(rows, kSide);
  const Eigen::MatrixXf axes = spectrum.vectors.leftCols(CountForEnergy(spectrum.values));
  std::vector<Eigen::MatrixXf> projected(trial.table.templates.size());
  for (const auto* photos : {&trial.gallery, &trial.probes}) {
    for (const int photo : *photos) projected[photo] = image(photo) * axes;
  }
  return NearestNeighbour(trial, [&](int p, int g) {
    return (projected[trial.probes[p]] - projected[trial.gallery[g]]).colwise().norm().sum();
  });
}

Scores ChiSquareScores(const Trial& trial) {
  const auto counts = [&](int photo) {
    const Template& values = trial.table.counts[photo];
    return Eigen::ArrayXf::Map(values.data(), values.size());
  };
  return NearestNeighbour(trial, [&](int p, int g) {
    const auto a = counts(trial.probes[p]);
    const auto b = counts(trial.gallery[g]);
    return ((a - b).square() / (a + b).max(1)).sum();
  });
}

// The quad-tree paper's view of a trial.
struct CentredFaces {
  explicit CentredFaces(const Trial& trial)
      : gallery(EqualisedFaces(trial.TemplatesOf(trial.gallery))),
        probes(EqualisedFaces(trial.TemplatesOf(trial.probes))) {
    const Eigen::RowVectorXf mean = gallery.colwise().mean();
    gallery.rowwise() -= mean;
    probes.rowwise() -= mean;
  }

  Eigen::MatrixXf gallery;
  Eigen::MatrixXf probes;
};

// The ensemble's base classifier, alone, on whole faces.
Scores PcaLdaScores(const Trial& trial) {
  constexpr auto kRecipe = SubspaceRecipe::kServed;
  const CentredFaces faces(trial);
  const Spectrum principal = PrincipalAxes(faces.gallery, AxesFor(kRecipe, trial.classes));
  const SubspaceClassifier classifier(faces.gallery, trial.classes, principal, kRecipe);
  return -classifier.Distances(faces.probes).cast<double>();
}

// Wang and Tang's ensemble: each voter has the first 50 principal axes and 50 of the others, or a
// third of them each if there are fewer than 150.
Scores RandomSubspaceScores(const Trial& trial) {
  const CentredFaces faces(trial);
  const Spectrum all = PrincipalAxes(faces.gallery, kTreePixels);
  std::vector<int> order(all.values.size());
  std::iota(order.begin(), order.end(), 0);
  const size_t half = std::min<size_t>(50, (order.size() + 2) / 3);
  Scores tally = Scores::Zero(trial.probes.size(), trial.people.size());
  for (int voter = 0; voter < trial.settings.quad_tree.trees; ++voter) {
    std::vector<int> chosen = Shuffler(trial.settings.seed, voter)
                                  .Sample(std::vector(order.begin() + half, order.end()), half);
    chosen.insert(chosen.end(), order.begin(), order.begin() + half);
    const SubspaceClassifier classifier(faces.gallery, trial.classes,
                                        {all.values(chosen), all.vectors(Eigen::all, chosen)},
                                        SubspaceRecipe::kServed);
    Vote(classifier.Distances(faces.probes), tally);
  }
  return tally;
}

template <SubspaceRecipe recipe>
Scores QuadTreeScores(const Trial& trial) {
  const QuadTreeEnsemble ensemble(EqualisedFaces(trial.TemplatesOf(trial.gallery)), trial.classes,
                                  trial.settings.quad_tree, recipe);
  return ensemble.Votes(EqualisedFaces(trial.TemplatesOf(trial.probes)));
}

}  // namespace

bool RankingMethod::Takes(const std::string& name) const {
  return std::ranges::count(features, name) > 0;
}

bool RankingMethod::NeedsGram(const FeatureTable& table) const {
  return uses_gram && (score != AnyLraScores || !table.calibration);
}

const std::map<std::string, RankingMethod>& RankingMethods() {
  static const std::vector<std::string> wide = {"pixel", "gabor", "lbp", "lbp-plain"};
  static const std::vector<std::string> any = {"pixel", "gabor", "lbp", "lbp-plain", "embedding"};
  static const std::map<std::string, RankingMethod> methods = {
      {"lra", {AnyLraScores, any, true}},
      {"lra-gl", {AnyLraScores, any, true, true}},
      {"lra-star", {LraStarScores, wide, true}},
      {"lra-star-gl", {LraStarScores, wide, true, true}},
      {"lrc-1", {Lrc1Scores, any, true}},
      {"lrc-2", {Lrc2Scores, wide, true}},
      {"pca", {PcaScores, any, true}},
      {"2dpca", {TwoDimensionalPcaScores, {"pixel"}}},
      {"chi-square", {ChiSquareScores, {"lbp-plain"}}},
      {"pca-lda", {PcaLdaScores, {"pixel"}}},
      {"random-subspace", {RandomSubspaceScores, {"pixel"}}},
      {"quad-tree", {QuadTreeScores<SubspaceRecipe::kServed>, {"pixel"}}},
      {"quad-tree-paper", {QuadTreeScores<SubspaceRecipe::kPaper>, {"pixel"}}}};
  return methods;
}

}  // namespace lintel::eval
