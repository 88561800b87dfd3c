// The default model as its gallery grows: searches, writes, and the members who still get in.

#include <algorithm>
#include <map>
#include <numeric>
#include <span>

#include "core/model/decision.h"
#include "core/model/narrow/narrow_lra.h"
#include "core/model/narrow/scan.h"
#include "tools/bench/inputs.h"

namespace lintel::bench {
namespace {

constexpr int kMillion = 1'000'000;

// The members are people 1, 2 and so on, and generated people follow them.
std::unique_ptr<Model> NewGallery(std::span<const Member> members, size_t people) {
  static const Calibration calibration =
      Must(Calibration::From(ManifestOf(kDefaultEmbedder).calibration));
  auto model = MakeNarrowLra(kWidth, calibration);
  for (size_t i = 0; i < people; ++i) {
    model->SetPerson(i + 1, std::array{i < members.size() ? members[i].enrolled : Generated(i)});
  }
  return model;
}

Model& GalleryOf(size_t people) {
  static std::map<size_t, std::unique_ptr<Model>> galleries;
  std::unique_ptr<Model>& model = galleries[people];
  if (!model) model = NewGallery(Members(), people);
  return *model;
}

std::vector<Template> RealProbes() {
  std::vector<Template> probes;
  for (const Member& member : Members()) {
    if (!member.probe.empty()) probes.push_back(member.probe);
  }
  return probes;
}

// The whole search: whitening, the scan, and scoring the shortlist.
void Search(benchmark::State& state) {
  const auto gallery = GalleryOf(state.range()).Snapshot();
  Repeat(state, [&, probes = RealProbes(), turn = size_t{0}]() mutable {
    return gallery->Rank({.probes = {&probes[turn++ % probes.size()], 1}});
  });
  state.SetBytesProcessed(state.iterations() * state.range() * kWidth);
}

// A write, its snapshot, and freeing the snapshot before it. `undo` is not timed.
template <typename Write, typename Undo>
void TimeWrites(benchmark::State& state, Write write, Undo undo) {
  Model& model = GalleryOf(state.range());
  auto served = model.Snapshot();
  for (size_t turn = 0; state.KeepRunning(); ++turn) {
    const RecordNumber person = state.range() - turn * 7919 % (state.range() / 2);
    write(model, person);
    served = model.Snapshot();
    state.PauseTiming();
    undo(model, person);
    served = model.Snapshot();
    state.ResumeTiming();
  }
}

void Enrol(benchmark::State& state) {
  TimeWrites(
      state,
      [](Model& model, RecordNumber n) { model.SetPerson(kMillion + n, std::array{Generated(n)}); },
      [](Model& model, RecordNumber n) { model.RemovePerson(kMillion + n); });
}

void Delete(benchmark::State& state) {
  TimeWrites(
      state, [](Model& model, RecordNumber n) { model.RemovePerson(n); },
      [](Model& model, RecordNumber n) { model.SetPerson(n, std::array{Generated(n - 1)}); });
}

// Small galleries are made as often as it takes to try every probed member once. A refused photo
// counts as a member who did not get in.
void Admitted(benchmark::State& state) {
  const std::vector<Member> members = Members();
  const size_t group = std::min<size_t>(state.range(), kProbedMembers);
  double tried = 0;
  double admitted = 0;
  double mistaken = 0;
  while (state.KeepRunning()) {
    for (size_t first = 0; first + group <= kProbedMembers; first += group) {
      const auto own = std::span(members).subspan(first);
      const auto gallery = NewGallery(own, state.range())->Snapshot();
      tried += group;
      for (size_t i = 0; i < group; ++i) {
        if (own[i].probe.empty()) continue;
        const Ranking ranking = gallery->Rank({.probes = {&own[i].probe, 1}});
        if (Decide(ranking, 0) != Refusal::kNone) continue;
        ++(ranking.candidates[0].person == static_cast<RecordNumber>(i + 1) ? admitted : mistaken);
      }
    }
  }
  state.counters = {{"tried", tried}, {"admitted", admitted}, {"mistaken", mistaken}};
}

// A decision follows from its shortlist, so this counts the shortlists that equal an exact scan's.
void SameAsExactScan(benchmark::State& state) {
  constexpr size_t kShortlist = 8;
  RowTable rows(kWidth);
  for (int i = 0; i < state.range(); ++i) rows.Set(i, i + 1, Generated(i));
  const std::vector<Template> probes = RealProbes();
  double same = 0;
  for (size_t turn = 0; state.KeepRunning(); ++turn) {
    const std::vector<double> probe(probes[turn].begin(), probes[turn].end());
    std::vector<std::pair<double, size_t>> exact(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      const Template row = rows.Row(i);
      exact[i] = {-std::transform_reduce(probe.begin(), probe.end(), row.begin(), 0.0), i};
    }
    std::partial_sort(exact.begin(), exact.begin() + kShortlist, exact.end());
    same += std::ranges::equal(LargestProducts(rows, probes[turn], kShortlist),
                               std::span(exact).first(kShortlist),
                               [](size_t index, const auto& hit) { return index == hit.second; });
  }
  state.counters["same"] = same;
}

BENCHMARK(Search)->RangeMultiplier(10)->Range(1000, kMillion);
BENCHMARK(Enrol)->Arg(1000)->Arg(100'000);
BENCHMARK(Delete)->Arg(1000)->Arg(100'000);
BENCHMARK(Admitted)->RangeMultiplier(10)->Range(10, kMillion)->Iterations(1)->Repetitions(1);
BENCHMARK(SameAsExactScan)->Arg(kMillion)->Iterations(25)->Repetitions(1);

}  // namespace
}  // namespace lintel::bench
