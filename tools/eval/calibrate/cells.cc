#include "tools/eval/calibrate/cells.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "core/model/narrow/narrow_lra.h"
#include "core/model/narrow/unit_vector.h"
#include "tools/eval/parallel.h"
#include "tools/eval/splits.h"

namespace lintel::eval {
namespace {

// For each cell, shared among its galleries.
constexpr size_t kMemberTriesPerCell = 8'000;
constexpr size_t kStrangerTriesPerCell = 32'000;
constexpr size_t kMostGenericImages = 128;
// The greatest share of a site's people to enrol. The rest are its strangers.
constexpr double kMostEnrolled = 0.6;

using Samples = std::vector<const Sample*>;

// A score depends only on the products among a gallery's templates, and theirs with the probe. So
// a small gallery can be scored in its own few dimensions, and one more for the rest of the probe:
// the same scores, in a hundredth of the time.
class GallerySpace {
 public:
  explicit GallerySpace(const std::vector<Template>& spanning) : full_width_(spanning[0].size()) {
    if (2 * spanning.size() > full_width_) return;
    for (Template rest : spanning) {  // Gram and Schmidt's method.
      for (const Template& axis : axes_) {
        const auto along = static_cast<float>(ExactProduct(axis, rest));
        for (size_t i = 0; i < rest.size(); ++i) rest[i] -= along * axis[i];
      }
      if (ExactProduct(rest, rest) > 1e-6) axes_.push_back(RowOf({&rest, 1}));
    }
  }

  size_t width() const { return axes_.empty() ? full_width_ : axes_.size() + 1; }

  Template operator()(const Template& features) const {
    if (axes_.empty()) return features;
    Template reduced;
    for (const Template& axis : axes_) reduced.push_back(ExactProduct(axis, features));
    reduced.push_back(std::sqrt(std::max(0.0, 1 - ExactProduct(reduced, reduced))));
    return reduced;
  }

 private:
  size_t full_width_;
  std::vector<Template> axes_;
};

// One random gallery: its templates, and the photos that will be tried against it.
struct GalleryDraw {
  std::vector<Template> enrolled;
  std::vector<std::vector<Template>> generic;
  // Each with its person's number, or 0 if that person could not be enrolled.
  std::vector<std::pair<const Sample*, RecordNumber>> members;
  Samples strangers;
};

GalleryDraw DrawGallery(const Cell& cell, Shuffler& shuffler) {
  std::vector<Samples> people;
  for (const std::vector<Sample>& own : cell.site->people) {
    people.emplace_back();
    for (const Sample& sample : own) people.back().push_back(&sample);
  }
  people = shuffler.Sample(std::move(people));
  // People with a second photo to try are enrolled first.
  std::array<std::vector<Samples>, 2> by_spare;
  for (Samples& own : people) by_spare.at(own.size() > 1 ? 1 : 0).push_back(std::move(own));
  people = std::move(by_spare[1]);
  people.insert(people.end(), by_spare[0].begin(), by_spare[0].end());

  GalleryDraw drawn;
  size_t generic_images = 0;
  for (size_t person = 0; person < people.size(); ++person) {
    Samples own = shuffler.Sample(people[person]);
    if (person < cell.people) {
      // Try up to three photos for enrolment, as an operator would.
      const auto tried = std::span(own).first(std::min<size_t>(3, own.size()));
      const auto badge = std::ranges::find_if(tried, &Sample::Enrolable);
      if (badge != tried.end()) {
        drawn.enrolled.push_back((*badge)->as_enrolled);
        std::swap(*badge, own[0]);
      }
      const RecordNumber number = badge != tried.end() ? drawn.enrolled.size() : 0;
      for (size_t i = 1; i < own.size(); ++i) drawn.members.emplace_back(own[i], number);
    } else if (cell.generic && 2 * person < people.size() && generic_images < kMostGenericImages) {
      std::erase_if(own, [](const Sample* sample) { return sample->features.empty(); });
      own.resize(std::min(own.size(), kMostGenericImages / 3));
      if (own.size() < 2) continue;
      generic_images += own.size();
      drawn.generic.emplace_back();
      for (const Sample* sample : own) drawn.generic.back().push_back(sample->features);
    } else {
      drawn.strangers.insert(drawn.strangers.end(), own.begin(), own.end());
    }
  }
  return drawn;
}

void TryGallery(Cell& cell, size_t galleries, Shuffler& shuffler) {
  const GalleryDraw drawn = DrawGallery(cell, shuffler);
  const auto members = shuffler.Sample(drawn.members, kMemberTriesPerCell / galleries);
  // Nobody could be enrolled, so every member's try is a miss.
  if (drawn.enrolled.empty()) return cell.members.resize(cell.members.size() + members.size());

  std::vector<Template> all = drawn.enrolled;
  for (const auto& own : drawn.generic) all.insert(all.end(), own.begin(), own.end());
  const GallerySpace space(all);
  const auto model = MakeNarrowLra(space.width(), {});
  std::vector<double> row_sum(space.width());
  RecordNumber number = 0;
  for (const Template& badge : drawn.enrolled) {
    const Template row = space(badge);
    model->SetPerson(++number, {&row, 1});
    std::ranges::transform(row_sum, row, row_sum.begin(), std::plus());
  }
  for (const auto& own : drawn.generic) {
    std::vector<Template> images(own.size());
    std::ranges::transform(own, images.begin(), std::cref(space));
    model->AddGeneric(++number, images);
  }
  const auto snapshot = model->Snapshot();
  const GalleryTraits traits =
      TraitsOf(drawn.enrolled.size(), row_sum, all.size() - drawn.enrolled.size());

  // For a member, `person` is who the best candidate must be. For a stranger, anybody counts.
  const auto score = [&](const Sample* sample, std::optional<RecordNumber> person) {
    ScoredTry scored{.gallery = traits, .degradation = sample->degradation};
    if (sample->features.empty()) return scored;
    const Template probe = space(sample->features);
    const std::vector<Candidate> best = snapshot->Rank({.probes = {&probe, 1}}).candidates;
    if (!person || best[0].person == *person) scored.score = best[0].score;
    if (best.size() > 1) scored.lead = best[0].score - best[1].score;
    return scored;
  };
  for (const auto& [sample, person] : members) cell.members.push_back(score(sample, person));
  for (const Sample* sample : shuffler.Sample(drawn.strangers, kStrangerTriesPerCell / galleries)) {
    cell.strangers.push_back(score(sample, std::nullopt));
  }
}

}  // namespace

double ScoredTry::Excess(const Calibration& calibration, double rate) const {
  return score -
         calibration.Threshold(gallery, {.false_accept_rate = rate, .degradation = degradation});
}

std::vector<Cell> ScoreCells(std::span<const Site> sites, uint64_t seed, int threads) {
  std::vector<Cell> cells;
  for (const Site& site : sites) {
    for (const size_t people : {1, 4, 12, 20, 100, 1000}) {
      if (people <= kMostEnrolled * site.people.size()) cells.push_back({&site, people});
    }
    if (site.camera == nullptr) cells.push_back({.site = &site, .people = 1, .generic = true});
  }
  InParallel("trying galleries", cells.size(), threads, [&](size_t i) {
    // Small galleries differ most from one another, so more of them are drawn.
    const size_t galleries = std::clamp<size_t>(4000 / cells[i].people, 12, 200);
    for (size_t draw = 0; draw < galleries; ++draw) {
      Shuffler shuffler(seed, draw);
      TryGallery(cells[i], galleries, shuffler);
    }
  });
  std::erase_if(cells, [](const Cell& cell) { return cell.strangers.empty(); });
  return cells;
}

double ExceededBy(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto nth = values.begin() + static_cast<std::ptrdiff_t>(share * values.size());
  std::ranges::nth_element(values, nth, std::greater());
  return *nth;
}

}  // namespace lintel::eval
