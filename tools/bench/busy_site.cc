#include "tools/bench/busy_site.h"

#include <fmt/core.h>

#include <array>
#include <random>

#include "core/access/tokens.h"
#include "core/door/refusals.h"
#include "core/people/galleries.h"
#include "core/site/data_folder.h"
#include "tools/bench/inputs.h"
#include "tools/bench/stores.h"

namespace lintel::bench {
namespace {

constexpr int kBusyDoors = 200;
constexpr size_t kBadDoor = 7;
constexpr size_t kOftenRefused = 42;
constexpr size_t kBusyHours = size_t{30} * 24;
// How busy each hour of the day is.
constexpr std::array<double, 24> kTraffic = {1,  1,  1,  1,  1,  3,  10, 40, 80, 50, 25, 30,
                                             60, 55, 25, 20, 35, 50, 25, 10, 5,  3,  2,  1};

// The accent keeps a search for people off its ASCII-only fast path.
void DescribeEmployee(size_t index, Person& person) {
  person.id = fmt::format("{:06}", index);
  person.details = {.display_name = "Employé " + person.id,
                    .labels = {{"site", index % 3 == 0 ? "north" : "south"}},
                    .cards = {std::to_string(4'000'000 + index)}};
}

class DecisionMaker {
 public:
  explicit DecisionMaker(const State& state) {
    const auto gallery = Must(state.FindGallery(kDefaultGallery));
    gallery_ = gallery->number;
    gallery->people.ForEach([&](const auto& person) { people_.push_back(person->number); });
    state.tokens.ForEach([&](const auto& token) {
      if (token->role == Role::kDoor) doors_.push_back(token->number);
    });
  }

  AuditEvent At(Time time) {
    const size_t door = random_() % doors_.size();
    const bool unlucky = random_() % 5000 == 0;
    const RecordNumber person = people_[(unlucky ? kOftenRefused : random_()) % people_.size()];
    const bool by_card = door % 5 == 0;
    AuditEvent event{.id = static_cast<int64_t>(random_()),
                     .time = time,
                     .action = by_card ? Action::kVerify : Action::kIdentifyStream,
                     .token = doors_[door],
                     .gallery = gallery_,
                     .claimed = by_card ? person : 0,
                     .refusal = unlucky ? Refusal::kUnknownFace : kOutcomes[outcome_(random_)],
                     .liveness = LivenessCheck::kPassed};
    if (door == kBadDoor && random_() % 2 == 0) event.refusal = Refusal::kTooDark;
    const bool unknown = event.refusal == Refusal::kUnknownFace;
    if (unknown && by_card) event.refusal = Refusal::kNotTheClaimedPerson;
    event.decision = Explain(event.refusal).decision;
    if (event.decision == Decision::kLowQuality) {
      event.liveness = LivenessCheck::kNotPossible;
    } else if (event.decision == Decision::kNotLive) {
      event.liveness = LivenessCheck::kFailed;
    } else {
      event.subject = person;
      event.score = unknown ? 0.4 : 0.7;
      event.threshold = 0.45;
    }
    return event;
  }

 private:
  static constexpr std::array kOutcomes = {Refusal::kNone,         Refusal::kUnknownFace,
                                           Refusal::kBlurred,      Refusal::kTurned,
                                           Refusal::kFaceTooSmall, Refusal::kSpoofSuspected,
                                           Refusal::kLabelMissing, Refusal::kOutsideHours};
  std::discrete_distribution<size_t> outcome_{850, 70, 25, 20, 15, 5, 10, 5};
  std::mt19937_64 random_{1};
  RecordNumber gallery_ = 0;
  std::vector<RecordNumber> people_, doors_;
};

}  // namespace

void MakeBusySite(const std::filesystem::path& folder, size_t people, size_t events) {
  FillStore(folder, people, DescribeEmployee);
  DataFolder data(folder);
  KeyRing keys(data.key_file());
  Must(data.Claim());
  std::unique_ptr<Database> database = Must(data.OpenStore());
  Must(database->Run("PRAGMA cache_size = -600000"));  // In KiB: the indexes, which fill at random.
  const auto engine = Must(Engine::Open(std::move(database), keys, Models(), {}));
  for (int i = 0; i < kBusyDoors; ++i) {
    Must(CreateToken(*engine, {}, {.name = fmt::format("door-{:03}", i), .role = Role::kDoor}));
  }

  using std::chrono::hours;
  const Time start = std::chrono::floor<hours>(engine->Now()) - hours(kBusyHours);
  const auto traffic = [&](size_t hour) {
    return kTraffic[(start + hours(hour)).time_since_epoch() / hours(1) % 24];
  };
  double traffic_left = 0;
  for (size_t hour = 0; hour < kBusyHours; ++hour) traffic_left += traffic(hour);
  DecisionMaker decisions(*engine->state());
  Must(engine->Write({}, [&](Edit& edit) {
    for (size_t hour = 0; hour < kBusyHours; ++hour) {
      const auto count = static_cast<int64_t>(traffic(hour) / traffic_left * events);
      traffic_left -= traffic(hour);
      events -= count;
      for (int64_t i = 0; i < count; ++i) {
        const Time time = start + hours(hour) + Duration(hours(1)) * i / count;
        RETURN_IF_ERROR(edit.store.Audit(decisions.At(time)));
      }
    }
    return absl::OkStatus();
  }));
  Must(engine->PrepareToStop());
}

}  // namespace lintel::bench
