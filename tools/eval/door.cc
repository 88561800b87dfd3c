#include "tools/eval/door.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <limits>
#include <map>
#include <memory>
#include <utility>

#include "core/model/decision.h"
#include "core/model/wide/wide_lra.h"
#include "tools/eval/appearance.h"
#include "tools/eval/curves.h"
#include "tools/eval/parallel.h"
#include "tools/eval/progress.h"
#include "tools/eval/splits.h"
#include "tools/eval/verdict.h"

namespace lintel::eval {
namespace {

// In each split, shared among its galleries.
constexpr size_t kMemberTries = 800;
constexpr size_t kStrangerTries = 2400;

// Small galleries differ most from one another, so a split draws more of them.
size_t GalleriesPerSplit(size_t size) { return std::clamp<size_t>(600 / size, 1, 40); }

struct Visit {
  int photo = 0;
  RecordNumber person = 0;  // 0 for a stranger.
};

struct DoorCounts {
  size_t admitted = 0;
  size_t misnamed = 0;
  size_t strangers_admitted = 0;
  size_t not_enrolled = 0;
  ScoreSamples over_threshold;  // Score less threshold, for each member's try and each stranger's.
  std::map<std::string, PersonOutcome> people;
};

class Door {
 public:
  Door(const Corpus& corpus, const FeatureTable& table, const DoorPlan& plan,
       const EvalSettings& settings)
      : corpus_(corpus), table_(table), plan_(plan), settings_(settings) {}

  // Draws one gallery of `size` people, and tries members and strangers against it.
  absl::Status Try(const std::vector<std::vector<int>>& everyone, size_t size, Shuffler& shuffler,
                   DoorCounts& counts) {
    // People with photos left over to try are enrolled first.
    std::vector<std::vector<int>> people;
    const std::vector<std::vector<int>> shuffled = shuffler.Sample(everyone);
    for (const bool spare : {true, false}) {
      std::ranges::copy_if(shuffled, std::back_inserter(people), [&](const auto& own) {
        return (std::ssize(own) > plan_.photos) == spare;
      });
    }
    const std::unique_ptr<Model> model = table_.MakeModel(plan_.method, settings_.quad_tree);
    std::vector<Visit> members;
    std::vector<Visit> strangers;
    RecordNumber number = 0;
    for (const std::vector<int>& own : people) {
      if (std::cmp_greater(++number, size)) {
        for (const int photo : own) strangers.push_back({photo});
        continue;
      }
      std::vector<int> spare = shuffler.Sample(own);
      ASSIGN_OR_RETURN(const std::vector<Template> enrolled, TakeEnrolment(spare));
      RETURN_IF_ERROR(CheckRoom(*model, enrolled.size()));
      if (!enrolled.empty()) model->SetPerson(number, enrolled);
      counts.not_enrolled += enrolled.empty();
      for (const int photo : spare) members.push_back({photo, number});
    }
    RETURN_IF_ERROR(AddGenericPeople(corpus_, table_, number + 1, *model));

    const auto snapshot = model->Snapshot();
    const size_t galleries = GalleriesPerSplit(size);
    for (const Visit& visit : shuffler.Sample(members, kMemberTries / galleries)) {
      Identify(*snapshot, visit, counts);
    }
    for (const Visit& visit : shuffler.Sample(strangers, kStrangerTries / galleries)) {
      Identify(*snapshot, visit, counts);
    }
    return absl::OkStatus();
  }

  // Counts the photos that enrolment refuses, each once. Counting them in Try would let one poor
  // photo, drawn again and again, decide a small group's figure.
  absl::Status CountRefusedPhotos(const std::vector<std::vector<int>>& everyone,
                                  DoorCounts& counts) const {
    std::vector<int> photos;
    for (const std::vector<int>& own : everyone)
      photos.insert(photos.end(), own.begin(), own.end());
    std::vector<absl::StatusOr<bool>> refused(photos.size());
    InParallel("enrolling every photo", photos.size(), settings_.threads,
               [&](size_t i) { refused[i] = IsRefusedAtEnrolment(photos[i]); });
    for (size_t i = 0; i < photos.size(); ++i) {
      RETURN_IF_ERROR(refused[i].status());
      PersonOutcome& outcome = counts.people[corpus_.photos[photos[i]].person];
      ++outcome.enrolments;
      outcome.enrolments_refused += *refused[i];
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<bool> IsRefusedAtEnrolment(int photo) const {
    if (as_enrolled_.contains(photo)) return as_enrolled_.at(photo).empty();
    ASSIGN_OR_RETURN(const Reading reading,
                     ReadPhoto(*table_.reader, corpus_.photos[photo], Purpose::kEnroll));
    return reading.features.empty();
  }

  // Takes the enrolment photos out of `photos`. As an operator would, it tries two more if the gate
  // refuses some; if it refuses all, the first is used up all the same.
  absl::StatusOr<std::vector<Template>> TakeEnrolment(std::vector<int>& photos) {
    std::vector<Template> enrolled;
    size_t refused = 0;
    while (std::ssize(enrolled) < plan_.photos && refused < std::min<size_t>(3, photos.size())) {
      const int photo = photos[refused];
      if (!as_enrolled_.contains(photo)) {
        ASSIGN_OR_RETURN(Reading reading,
                         ReadPhoto(*table_.reader, corpus_.photos[photo], Purpose::kEnroll));
        as_enrolled_[photo] = std::move(reading.features);
      }
      if (as_enrolled_[photo].empty()) {
        ++refused;
      } else {
        enrolled.push_back(as_enrolled_[photo]);
        photos.erase(photos.begin() + refused);
      }
    }
    if (enrolled.empty()) photos.erase(photos.begin());
    return enrolled;
  }

  void Identify(const ModelSnapshot& snapshot, const Visit& visit, DoorCounts& counts) const {
    const bool member = visit.person != 0;
    double& sample = (member ? counts.over_threshold.right : counts.over_threshold.wrong)
                         .emplace_back(-std::numeric_limits<double>::infinity());
    PersonOutcome& outcome = counts.people[corpus_.photos[visit.photo].person];
    ++(member ? outcome.tries : outcome.tries_as_stranger);
    const Template& probe = table_.templates[visit.photo];
    if (probe.empty()) return;
    const Ranking ranking =
        snapshot.Rank({.probes = {&probe, 1},
                       .false_accept_rate = plan_.rate,
                       .degradation = corpus_.readings[visit.photo].degradation});
    if (ranking.candidates.empty()) return;
    const bool own = ranking.candidates[0].person == visit.person;
    if (own || !member) sample = ranking.candidates[0].score - ranking.threshold;
    if (Decide(ranking, 0) != Refusal::kNone) return;
    ++(own ? counts.admitted : member ? counts.misnamed : counts.strangers_admitted);
    if (own || !member) ++(own ? outcome.admitted : outcome.admitted_as_stranger);
  }

  const Corpus& corpus_;
  const FeatureTable& table_;
  const DoorPlan& plan_;
  const EvalSettings& settings_;
  std::map<int, Template> as_enrolled_;  // Empty for a photo that enrolment refuses.
};

absl::StatusOr<std::vector<int>> DoorSizes(const DoorPlan& plan, int people, int smallest) {
  std::vector<int> sizes = plan.sizes;
  if (sizes.empty()) {
    for (const int size : {1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000}) {
      if (size >= smallest && size < people / 2) sizes.push_back(size);
    }
    sizes.push_back(std::max(smallest, people / 2));
  }
  if (const int largest = std::ranges::max(sizes); largest >= people) {
    return InvalidArgument("TOO_FEW_PHOTOS",
                           fmt::format("A gallery of {} leaves no strangers among {} people. Add "
                                       "people, or lower --sizes.",
                                       largest, people));
  }
  return sizes;
}

absl::Status CheckRate(const FeatureTable& table, double rate) {
  const double least = table.calibration ? table.calibration->min_rate : kWideMinRate;
  const double most = table.calibration ? table.calibration->max_rate : kWideMaxRate;
  if (rate >= least && rate <= most) return absl::OkStatus();
  return InvalidArgument("INVALID_OPTIONS", fmt::format("--rate is {}, but {} supports {} to {}.",
                                                        rate, table.name, least, most));
}

// How far the threshold could fall before more than `rate` of these strangers passed. Null if they
// would never pass.
Json Headroom(std::vector<double> over_threshold, double rate) {
  const auto last_allowed = over_threshold.begin() + static_cast<int>(rate * over_threshold.size());
  std::ranges::nth_element(over_threshold, last_allowed, std::greater());
  return last_allowed != over_threshold.end() && std::isfinite(*last_allowed) ? Json(-*last_allowed)
                                                                              : Json();
}

Section DoorSection(const DoorPlan& plan) {
  return {"door",
          fmt::format("The door, per cent, with {} photo{} a person at a stranger rate of {:g}%",
                      plan.photos, plan.photos == 1 ? "" : "s", 100 * plan.rate),
          "By the server's own quality gates, model and threshold. Tries reuse the same "
          "photos, so a small set says less about rare events than their number suggests.",
          {{"features", "features"},
           {"people", "people"},
           {"members_admitted", "members admitted", 1},
           {"misnamed", "misnamed", 2},
           {"strangers_admitted", "strangers admitted", 2},
           {"headroom", "headroom", 3},
           {"not_enrolled", "not enrolled", 1},
           {"member_tries", "member tries"},
           {"stranger_tries", "stranger tries"}}};
}

Json DoorRow(const std::string& features, int size, size_t enrolments, double rate,
             DoorCounts counts) {
  const size_t members = counts.over_threshold.right.size();
  const size_t strangers = counts.over_threshold.wrong.size();
  Json row = {{"features", features},
              {"people", size},
              {"members_admitted", 100.0 * counts.admitted / std::max<size_t>(members, 1)},
              {"misnamed", 100.0 * counts.misnamed / std::max<size_t>(members, 1)},
              {"strangers_admitted", 100.0 * counts.strangers_admitted / strangers},
              {"headroom", Headroom(counts.over_threshold.wrong, rate)},
              {"not_enrolled", 100.0 * counts.not_enrolled / enrolments},
              {"member_tries", members},
              {"stranger_tries", strangers}};
  AddCurves(std::move(counts.over_threshold), row);
  return row;
}

}  // namespace

absl::StatusOr<Corpus> ReadDoorCorpus(PhotoList list, const DoorPlan& plan,
                                      const EvalSettings& settings) {
  if (plan.method == Method::kRandomQuadTree &&
      settings.features != std::vector<std::string>{"pixel"}) {
    return InvalidArgument("INVALID_OPTIONS", "--quad-tree needs --features pixel.");
  }
  const Purpose purpose = plan.liveness ? Purpose::kLiveProbe : Purpose::kProbe;
  ASSIGN_OR_RETURN(Corpus corpus, ReadCorpus(std::move(list), settings, purpose));
  for (const FeatureTable& table : corpus.tables) RETURN_IF_ERROR(CheckRate(table, plan.rate));
  return corpus;
}

absl::Status RunDoor(const std::string& name, PhotoList list, const DoorPlan& plan,
                     const EvalSettings& settings, Report& report) {
  ASSIGN_OR_RETURN(const Corpus corpus, ReadDoorCorpus(std::move(list), plan, settings));
  const std::vector<std::vector<int>> people = corpus.People(Role::kDrawn);
  if (std::ranges::none_of(people,
                           [&](const auto& own) { return std::ssize(own) > plan.photos; })) {
    return InvalidArgument("TOO_FEW_PHOTOS",
                           fmt::format("Nobody has a photo left to come to the door with after "
                                       "enrolling {}. Add photos, or lower --photos.",
                                       plan.photos));
  }
  Section section = DoorSection(plan);
  DoorCounts judged;  // The verdict is on the first features, at the last size.
  for (const FeatureTable& table : corpus.tables) {
    ASSIGN_OR_RETURN(const std::vector<int> sizes,
                     DoorSizes(plan, people.size(), table.calibration ? 1 : kWideMinPeople));
    Door door(corpus, table, plan, settings);
    for (const int size : sizes) {
      const size_t galleries = settings.splits * GalleriesPerSplit(size);
      Progress progress(fmt::format("{}, {} people", table.name, size), galleries);
      DoorCounts counts;
      for (size_t draw = 0; draw < galleries; ++draw) {
        Shuffler shuffler(settings.seed, draw);
        RETURN_IF_ERROR(door.Try(people, size, shuffler, counts));
        progress.Step();
      }
      if (&table == corpus.tables.data()) judged = counts;
      section.rows.push_back(
          DoorRow(table.name, size, galleries * size, plan.rate, std::move(counts)));
    }
    if (&table == corpus.tables.data()) RETURN_IF_ERROR(door.CountRefusedPhotos(people, judged));
  }
  report.Open(DoorVerdict({.member_tries = judged.over_threshold.right.size(),
                           .members_admitted = judged.admitted,
                           .misnamed = judged.misnamed,
                           .stranger_tries = judged.over_threshold.wrong.size(),
                           .strangers_admitted = judged.strangers_admitted,
                           .rate = plan.rate,
                           .liveness = plan.liveness}));
  report.Begin(name, corpus);
  report.Add(std::move(section));
  report.Add(AppearanceSection(corpus, judged.people, settings.threads));
  return absl::OkStatus();
}

}  // namespace lintel::eval
