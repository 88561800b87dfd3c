#include "tools/eval/increments.h"

#include <algorithm>
#include <ctime>
#include <map>
#include <numeric>
#include <set>
#include <vector>

#include "tools/eval/progress.h"

namespace lintel::eval {
namespace {

template <typename Work>
double CpuMilliseconds(const Work& work) {
  const std::clock_t start = std::clock();
  work();
  return 1000.0 * (std::clock() - start) / CLOCKS_PER_SEC;
}

// Each probe's first candidate.
std::vector<RecordNumber> FirstCandidates(Model& model, const Trial& trial) {
  const auto snapshot = model.Snapshot();
  std::vector<RecordNumber> named;
  for (const Template* probe : trial.TemplatesOf(trial.probes)) {
    named.push_back(snapshot->Rank({.probes = {probe, 1}}).candidates[0].person);
  }
  return named;
}

// People's numbers, from 1, in the order in which their photos are added.
std::vector<RecordNumber> RoundRobin(const Trial& trial) {
  std::vector<RecordNumber> order;
  for (size_t round = 0; order.size() < trial.gallery.size(); ++round) {
    for (size_t k = 0; k < trial.people.size(); ++k) {
      if (round < trial.people[k].size()) order.push_back(k + 1);
    }
  }
  return order;
}

}  // namespace

Section IncrementsSection() {
  return {"increments",
          "Incremental against batch LRA, in the server's model",
          "Milliseconds of one core. An increment is the mean of the last 10, snapshot included. "
          "Generic photos are left out.",
          {{"features", "features"},
           {"samples", "samples"},
           {"increment_ms", "increment ms", 2},
           {"batch_ms", "batch ms", 1},
           {"ratio", "ratio"},
           {"search_ms", "search ms", 2},
           {"rank_1", "rank-1", 2},
           {"disagreements", "probes named differently"}}};
}

absl::Status MeasureIncrements(const Corpus& corpus, const Trial& trial, Section& section) {
  const auto grown = trial.table.MakeModel(Method::kLra, {});
  RETURN_IF_ERROR(CheckRoom(*grown, trial.gallery.size()));
  const std::set<size_t> sizes = {50, 100, 200, 500, 1000, 2000, 5000, trial.gallery.size()};
  Progress progress(trial.table.name + ", increments", trial.gallery.size());
  std::map<RecordNumber, std::vector<Template>> held;
  std::vector<double> times;
  for (const RecordNumber person : RoundRobin(trial)) {
    std::vector<Template>& own = held[person];
    own.push_back(trial.table.templates[trial.people[person - 1][own.size()]]);
    times.push_back(CpuMilliseconds([&] {
      grown->SetPerson(person, own);
      grown->Snapshot();
    }));
    progress.Step();
    if (!sizes.contains(times.size())) continue;

    const auto batch = trial.table.MakeModel(Method::kLra, {});
    const double batch_ms = CpuMilliseconds([&] {
      for (const auto& [number, templates] : held) batch->SetPerson(number, templates);
      batch->Snapshot();
    });
    const size_t recent = std::min<size_t>(10, times.size());
    const double increment_ms = std::reduce(times.end() - recent, times.end()) / recent;
    std::vector<RecordNumber> named;
    const double search_ms = CpuMilliseconds([&] { named = FirstCandidates(*grown, trial); });
    const std::vector<RecordNumber> batch_named = FirstCandidates(*batch, trial);
    int right = 0;
    int disagreements = 0;
    for (size_t i = 0; i < named.size(); ++i) {
      right += corpus.photos[trial.people[named[i] - 1][0]].person ==
               corpus.photos[trial.probes[i]].person;
      disagreements += named[i] != batch_named[i];
    }
    section.rows.push_back({{"features", trial.table.name},
                            {"samples", times.size()},
                            {"increment_ms", increment_ms},
                            {"batch_ms", batch_ms},
                            {"ratio", batch_ms / increment_ms},
                            {"search_ms", search_ms / named.size()},
                            {"rank_1", 100.0 * right / named.size()},
                            {"disagreements", disagreements}});
  }
  return absl::OkStatus();
}

}  // namespace lintel::eval
