#include "tools/eval/pictures.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "core/model/quad_tree/quad_tree.h"
#include "tools/eval/regression.h"

namespace lintel::eval {
namespace {

// A square of grey bytes, row by row, in base 64.
std::string Picture(const Eigen::ArrayXd& levels) {
  std::string bytes;
  for (const double level : levels) bytes += static_cast<uint8_t>(std::clamp(level, 0.0, 255.0));
  return absl::Base64Escape(bytes);
}

void AddBasis(const Corpus& corpus, const Trial& trial, const char* group, Section& section) {
  const Eigen::MatrixXd basis = LraBasis(trial, std::min<size_t>(8, trial.people.size()));
  for (Eigen::Index k = 0; k < basis.rows(); ++k) {
    const Eigen::ArrayXd weights = basis.row(k);
    const double three_deviations = 3 * std::sqrt(weights.square().mean());
    section.rows.push_back({{"group", group},
                            {"label", corpus.photos[trial.people[k][0]].person},
                            {"pixels", Picture(127.5 + 127.5 * weights / three_deviations)}});
  }
}

}  // namespace

Section BasisPictures(const Corpus& corpus, Trial trial) {
  Section section{"pictures", "LRA's basis vectors",
                  "A person's score is the product of the probe with their picture: light pixels "
                  "count for them and dark ones against."};
  if (!trial.generic.empty()) AddBasis(corpus, trial, "LRA-GL", section);
  trial.generic.clear();
  AddBasis(corpus, trial, "LRA", section);
  return section;
}

Section TreePictures(const Trial& trial) {
  Section section{"pictures", "The random quad-trees",
                  "Over the template, which is light where pixels tell people apart. Leaves of one "
                  "pixel keep their resolution; the larger ones, tinted here, are halved."};
  const Eigen::ArrayXd discriminant =
      DiscriminantTemplate(EqualisedFaces(trial.TemplatesOf(trial.gallery)), trial.classes);
  const std::string pixels = Picture(discriminant);
  section.rows.push_back({{"group", ""}, {"label", "template"}, {"pixels", pixels}});
  for (const QuadTree& tree : GrowTrees(discriminant, trial.settings.quad_tree)) {
    Json leaves = Json::array();
    for (const Square& leaf : tree) leaves.push_back({leaf.x, leaf.y, leaf.side});
    section.rows.push_back({{"group", ""},
                            {"label", fmt::format("{} leaves", tree.size())},
                            {"pixels", pixels},
                            {"leaves", leaves}});
  }
  return section;
}

}  // namespace lintel::eval
