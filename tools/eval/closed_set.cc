#include "tools/eval/closed_set.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "core/model/wide/gram_inverse.h"
#include "tools/eval/curves.h"
#include "tools/eval/increments.h"
#include "tools/eval/methods.h"
#include "tools/eval/pictures.h"
#include "tools/eval/progress.h"
#include "tools/eval/splits.h"

namespace lintel::eval {
namespace {

constexpr double kNeverAccepted = -std::numeric_limits<double>::infinity();

// The splits that one row of the table is the mean of.
struct Setup {
  Json label;
  std::vector<Split> splits;
};

// Measures ranking methods on one kind of features, for any split.
class Bench {
 public:
  Bench(const Corpus& corpus, const FeatureTable& table, const EvalSettings& settings,
        bool with_gram)
      : corpus_(corpus), table_(table), settings_(settings) {
    for (const std::vector<int>& own : corpus.People(Role::kGeneric)) {
      if (std::vector<int> usable = Usable(own); usable.size() > 1) generic_.push_back(usable);
    }
    if (!with_gram) return;
    const Template none(table.reader->TemplateSize());
    std::vector<const float*> columns;
    columns.reserve(table.templates.size());
    for (const Template& t : table.templates) columns.push_back((t.empty() ? none : t).data());
    gram_ = GramMatrix(columns, none.size());
  }

  size_t generic_people() const { return generic_.size(); }

  Trial MakeTrial(const Split& split, size_t generic_people) const {
    Trial trial{table_, gram_, settings_};
    for (const std::vector<int>& own : split.gallery) {
      std::vector<int> usable = Usable(own);
      if (usable.empty()) continue;
      trial.gallery.insert(trial.gallery.end(), usable.begin(), usable.end());
      trial.classes.resize(trial.gallery.size(), trial.people.size());
      trial.people.push_back(std::move(usable));
    }
    trial.probes = Usable(split.probes);
    trial.generic.assign(generic_.begin(), generic_.begin() + generic_people);
    return trial;
  }

  // Adds rank-1 over the splits, and the curves, to a row.
  void Measure(const RankingMethod& method, const Setup& setup, size_t generic_people,
               Progress& progress, Json& row) const {
    std::vector<double> rank_one;
    std::vector<double> cmc(std::min(kDeepestRank, setup.splits[0].gallery.size()));
    ScoreSamples samples;
    for (const Split& split : setup.splits) {
      const std::vector<size_t> ranks = Ranks(method, MakeTrial(split, generic_people), samples);
      const auto within = [&](size_t rank) {
        return 100.0 * std::ranges::count_if(ranks, [&](size_t p) { return p <= rank; }) /
               split.probes.size();
      };
      rank_one.push_back(within(1));
      for (size_t i = 0; i < cmc.size(); ++i) cmc[i] += within(i + 1) / setup.splits.size();
      samples.right.resize(samples.right.size() + split.probes.size() - ranks.size(),
                           kNeverAccepted);
      progress.Step();
    }
    AddMean("rank_1", rank_one, row);
    row["splits"] = rank_one;
    row["cmc"] = cmc;
    AddCurves(std::move(samples), row);
  }

 private:
  std::vector<int> Usable(std::vector<int> photos) const {
    std::erase_if(photos, [&](int photo) { return table_.templates[photo].empty(); });
    return photos;
  }

  // The rank, from 1, of each probe's own person, for the probes whose person was scored. A tie
  // counts against them. Adds the scores to `samples`.
  std::vector<size_t> Ranks(const RankingMethod& method, const Trial& trial,
                            ScoreSamples& samples) const {
    std::vector<size_t> ranks;
    if (trial.gallery.empty() || trial.probes.empty()) return ranks;
    std::map<std::string, size_t> class_of;
    for (size_t k = 0; k < trial.people.size(); ++k) {
      class_of[corpus_.photos[trial.people[k][0]].person] = k;
    }
    Scores scores = method.score(trial);
    for (size_t i = 0; i < trial.probes.size(); ++i) {
      const auto own = class_of.find(corpus_.photos[trial.probes[i]].person);
      const double right = own == class_of.end()
                               ? kNeverAccepted
                               : std::exchange(scores(i, own->second), kNeverAccepted);
      samples.wrong.push_back(scores.row(i).maxCoeff());
      if (right > kNeverAccepted) {
        samples.right.push_back(right);
        ranks.push_back(1 + (scores.row(i).array() >= right).count());
      }
    }
    return ranks;
  }

  const Corpus& corpus_;
  const FeatureTable& table_;
  const EvalSettings& settings_;
  Eigen::MatrixXd gram_;
  std::vector<std::vector<int>> generic_;
};

absl::Status CompletePlan(const PhotoList& list, const EvalSettings& settings,
                          ClosedSetPlan& plan) {
  const bool has_generic = std::ranges::count(list.photos, Role::kGeneric, &Photo::role) > 0;
  if (plan.methods.empty()) {
    plan.methods = {"lrc-1", "lra"};
    if (has_generic) plan.methods.emplace_back("lra-gl");
  }
  for (const std::string& name : plan.methods) {
    const RankingMethod& method = RankingMethods().at(name);
    if (std::ranges::none_of(settings.features, [&](const auto& f) { return method.Takes(f); })) {
      return InvalidArgument("INVALID_OPTIONS",
                             fmt::format("The method {} needs --features {}.", name,
                                         fmt::join(method.features, " or ")));
    }
    if (method.learns_generic && !has_generic) {
      return InvalidArgument("INVALID_OPTIONS",
                             fmt::format("The method {} needs generic photos: see --help.", name));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Setup>> MakeSetups(const Corpus& corpus, const ClosedSetPlan& plan,
                                              const EvalSettings& settings) {
  std::vector<Setup> setups;
  setups.reserve(plan.probe_lists.size() + plan.photos.size());
  for (const std::string& list : plan.probe_lists) {
    setups.push_back({{{"probe_list", list}}, {ListedSplit(corpus, list)}});
  }
  if (setups.empty()) {
    for (const int photos : plan.photos) {
      setups.push_back({{{"photos", photos}}, DrawSplits(corpus, photos, settings)});
    }
  }
  for (Setup& setup : setups) {
    const Split& split = setup.splits[0];
    if (split.gallery.size() < 2 || split.probes.empty()) {
      return InvalidArgument(
          "TOO_FEW_PHOTOS",
          fmt::format("Ranking needs two people and a probe, but the gallery has {} people and {} "
                      "photos are left as probes. {}",
                      split.gallery.size(), split.probes.size(),
                      plan.probe_lists.empty() ? "Add photos, or lower --photos."
                                               : "For files in one folder, set --person-prefix."));
    }
    setup.label["probes"] = split.probes.size();
  }
  return setups;
}

// For the JSON, so that a split can be run elsewhere.
Section GalleriesSection(const Corpus& corpus, const std::vector<Setup>& setups) {
  Section section{"galleries", "The photos enrolled in each split"};
  for (const Setup& setup : setups) {
    Json row = setup.label;
    for (const Split& split : setup.splits) {
      Json& files = row["splits"].emplace_back();
      for (const std::vector<int>& own : split.gallery) {
        for (const int photo : own) files.push_back(corpus.photos[photo].path.string());
      }
    }
    section.rows.push_back(std::move(row));
  }
  return section;
}

Section RankSection(bool listed, int splits) {
  Section ranks{
      "rank",
      listed ? "Rank-1 per cent" : fmt::format("Rank-1 per cent, mean of {} splits", splits),
      "Every probe is of somebody enrolled. A probe with no usable face counts as a miss.",
      {listed ? Column{"probe_list", "list"} : Column{"photos", "photos a person"},
       {"probes", "probes"},
       {"features", "features"},
       {"method", "method"},
       {"rank_1", "rank-1", 2}}};
  if (!listed) ranks.columns.push_back({"deviation", "deviation", 2});
  return ranks;
}

Section GenericSection() {
  return {"generic",
          "Error of LRA-GL by the number of generic people",
          "On the first row's splits, with the generic people taken in order of name.",
          {{"features", "features"},
           {"generic_people", "generic people"},
           {"error", "error %", 2},
           {"deviation", "deviation", 2}}};
}

void AddGenericCurve(const Bench& bench, const std::string& features, const Setup& setup,
                     Section& section) {
  std::vector<size_t> counts = {0, 1, 2, 3, 5, 10, 20, 50, 100, 200, 500};
  std::erase_if(counts, [&](size_t count) { return count >= bench.generic_people(); });
  counts.push_back(bench.generic_people());
  Progress progress(features + ", generic people", counts.size() * setup.splits.size());
  for (const size_t count : counts) {
    Json measured;
    bench.Measure(RankingMethods().at("lra-gl"), setup, count, progress, measured);
    section.rows.push_back({{"features", features},
                            {"generic_people", count},
                            {"error", 100 - measured["rank_1"].get<double>()},
                            {"deviation", measured["deviation"]}});
  }
}

}  // namespace

absl::Status RunClosedSet(const std::string& name, PhotoList list, ClosedSetPlan plan,
                          const EvalSettings& settings, Report& report) {
  RETURN_IF_ERROR(CompletePlan(list, settings, plan));
  // The papers have no quality gate, and this purpose asks only for a face.
  ASSIGN_OR_RETURN(const Corpus corpus, ReadCorpus(std::move(list), settings, Purpose::kGeneric));
  report.Begin(name, corpus);
  ASSIGN_OR_RETURN(const std::vector<Setup> setups, MakeSetups(corpus, plan, settings));

  const bool listed = !plan.probe_lists.empty();
  Section ranks = RankSection(listed, settings.splits);
  Section generic = GenericSection();
  Section increments = IncrementsSection();
  std::vector<Section> pictures;

  const auto planned = [&](const char* method) {
    return std::ranges::count(plan.methods, method) > 0;
  };
  for (const FeatureTable& table : corpus.tables) {
    std::vector<std::string> methods = plan.methods;
    std::erase_if(methods,
                  [&](const auto& m) { return !RankingMethods().at(m).Takes(table.name); });
    Progress progress(table.name, methods.size() * setups.size() * setups[0].splits.size());
    const Bench bench(corpus, table, settings, std::ranges::any_of(methods, [&](const auto& m) {
                        return RankingMethods().at(m).NeedsGram(table);
                      }));
    for (const Setup& setup : setups) {
      for (const std::string& method_name : methods) {
        const RankingMethod& method = RankingMethods().at(method_name);
        Json& row = ranks.rows.emplace_back(setup.label);
        row["features"] = table.name;
        row["method"] = method_name;
        bench.Measure(method, setup, method.learns_generic ? bench.generic_people() : 0, progress,
                      row);
      }
    }
    if (planned("lra-gl")) AddGenericCurve(bench, table.name, setups[0], generic);

    const Trial last = bench.MakeTrial(setups.back().splits[0], bench.generic_people());
    if (last.gallery.empty() || last.probes.empty()) continue;
    if (plan.increments) RETURN_IF_ERROR(MeasureIncrements(corpus, last, increments));
    if (table.name != "pixel") continue;
    if (planned("lra") || planned("lra-gl")) pictures.push_back(BasisPictures(corpus, last));
    if (planned("quad-tree")) pictures.push_back(TreePictures(last));
  }
  report.Add(std::move(ranks));
  report.Add(std::move(generic));
  report.Add(std::move(increments));
  for (Section& section : pictures) report.Add(std::move(section));
  if (!listed) report.Add(GalleriesSection(corpus, setups));
  return absl::OkStatus();
}

}  // namespace lintel::eval
