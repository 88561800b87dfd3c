#include "tools/eval/site_trial.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "core/model/decision.h"
#include "tools/eval/appearance.h"
#include "tools/eval/verdict.h"

namespace lintel::eval {
namespace {

// The report names each member who is admitted on less than this share of their tries.
constexpr double kOftenRefusedBelow = 0.9;

class SiteTrial {
 public:
  SiteTrial(const Corpus& corpus, const DoorPlan& plan, const EvalSettings& settings)
      : corpus_(corpus),
        table_(corpus.tables[0]),
        model_(table_.MakeModel(plan.method, settings.quad_tree)),
        totals_{.rate = plan.rate, .liveness = plan.liveness} {}

  absl::Status Enrol() {
    for (const std::vector<int>& badges : corpus_.People(Role::kGallery)) {
      const std::string& person = corpus_.photos[badges[0]].person;
      std::vector<Template> templates = table_.Gather(badges);
      people_[person] = {.enrolments = badges.size(),
                         .enrolments_refused = badges.size() - templates.size()};
      RETURN_IF_ERROR(CheckRoom(*model_, templates.size()));
      if (!templates.empty()) model_->SetPerson(++last_number_, templates);
      members_[person] = {templates.empty() ? 0 : last_number_, std::move(templates)};
    }
    return AddGenericPeople(corpus_, table_, last_number_ + 1, *model_);
  }

  void TryFrames() {
    const auto everybody = model_->Snapshot();
    for (const std::vector<int>& frames : corpus_.People(Role::kProbe)) {
      const std::string& person = corpus_.photos[frames[0]].person;
      const auto member = members_.find(person);
      if (member != members_.end()) TryAsMember(*everybody, frames, member->second.number);
      // Few sites can film strangers, so each member also tries a gallery that lacks them.
      const RecordNumber number = member != members_.end() ? member->second.number : 0;
      if (number != 0) model_->RemovePerson(number);
      if (number == 0 || members_.size() > 1) TryAsStranger(*model_->Snapshot(), frames);
      if (number != 0) model_->SetPerson(number, member->second.templates);
    }
  }

  // With liveness on, a print that passes it counts, since its owner might have been a member.
  void TryPrints() {
    const auto everybody = model_->Snapshot();
    for (const std::vector<int>& prints : corpus_.People(Role::kPrint)) {
      for (const int print : prints) {
        ++totals_.prints;
        totals_.prints_passed += totals_.liveness ? corpus_.readings[print].live
                                                  : Identify(*everybody, print).second != 0;
      }
    }
  }

  Section Reasons() const {
    Section section{
        "table", "Why members were turned away", "", {{"reason", "reason"}, {"frames", "frames"}}};
    for (const auto& [reason, frames] : reasons_) {
      section.rows.push_back({{"reason", reason}, {"frames", frames}});
    }
    return section;
  }

  Section OftenRefused() const {
    Section section{
        "table",
        "Members who need another badge photo",
        "Check their card, then enrol a frame from the door as a further photo.",
        {{"person", "person"}, {"badge", "badge"}, {"admitted", "admitted"}, {"tries", "of"}}};
    for (const auto& [person, member] : members_) {
      const PersonOutcome& outcome = people_.at(person);
      if (member.number != 0 && outcome.admitted >= kOftenRefusedBelow * outcome.tries) continue;
      section.rows.push_back({{"person", person},
                              {"badge", member.number != 0 ? "enrolled" : "refused"},
                              {"admitted", outcome.admitted},
                              {"tries", outcome.tries}});
    }
    return section;
  }

  const DoorTotals& totals() const { return totals_; }
  const std::map<std::string, PersonOutcome>& people() const { return people_; }

 private:
  struct Member {
    RecordNumber number = 0;  // 0 if every badge photo was refused.
    std::vector<Template> templates;
  };

  // The refusal, and the person who was admitted or 0.
  std::pair<Refusal, RecordNumber> Identify(const ModelSnapshot& gallery, int frame) const {
    const Reading& reading = corpus_.readings[frame];
    if (reading.refusal != Refusal::kNone) return {reading.refusal, 0};
    const Ranking ranking = gallery.Rank({.probes = {&table_.templates[frame], 1},
                                          .false_accept_rate = totals_.rate,
                                          .degradation = reading.degradation});
    const Refusal refusal = Decide(ranking, 0);
    return {refusal, refusal == Refusal::kNone ? ranking.candidates[0].person : 0};
  }

  void TryAsMember(const ModelSnapshot& gallery, const std::vector<int>& frames, RecordNumber own) {
    PersonOutcome& outcome = people_[corpus_.photos[frames[0]].person];
    for (const int frame : frames) {
      const auto [refusal, admitted] = Identify(gallery, frame);
      ++outcome.tries;
      if (admitted == 0) {
        ++reasons_[own == 0 ? "their badge photo was refused" : InPlainWords(refusal)];
      } else {
        ++(admitted == own ? outcome.admitted : totals_.misnamed);
      }
    }
    totals_.member_tries += outcome.tries;
    totals_.members_admitted += outcome.admitted;
  }

  void TryAsStranger(const ModelSnapshot& gallery, const std::vector<int>& frames) {
    PersonOutcome& outcome = people_[corpus_.photos[frames[0]].person];
    outcome.tries_as_stranger = frames.size();
    outcome.admitted_as_stranger = std::ranges::count_if(
        frames, [&](int frame) { return Identify(gallery, frame).second != 0; });
    totals_.stranger_tries += outcome.tries_as_stranger;
    totals_.strangers_admitted += outcome.admitted_as_stranger;
  }

  const Corpus& corpus_;
  const FeatureTable& table_;
  const std::unique_ptr<Model> model_;
  RecordNumber last_number_ = 0;
  std::map<std::string, Member> members_;
  std::map<std::string, PersonOutcome> people_;
  std::map<std::string, size_t> reasons_;
  DoorTotals totals_;
};

// For programs: the verdict has the same figures in words.
Section TotalsSection(const DoorTotals& totals) {
  return {.kind = "totals",
          .rows = {{{"member_tries", totals.member_tries},
                    {"members_admitted", totals.members_admitted},
                    {"misnamed", totals.misnamed},
                    {"stranger_tries", totals.stranger_tries},
                    {"strangers_admitted", totals.strangers_admitted},
                    {"prints", totals.prints},
                    {"prints_passed", totals.prints_passed},
                    {"liveness", totals.liveness}}}};
}

}  // namespace

absl::Status RunSiteTrial(const SiteFolders& folders, PhotoList list, const DoorPlan& plan,
                          const EvalSettings& settings, Report& report) {
  if (settings.features.size() != 1) {
    return InvalidArgument("INVALID_OPTIONS",
                           "--badges tries one gallery: give one of --features.");
  }
  RETURN_IF_ERROR(AddFolder(folders.frames, Role::kProbe, list));
  RETURN_IF_ERROR(AddFolder(folders.badges, Role::kGallery, list, LooseFiles::kNamePeople));
  if (!folders.prints.empty()) {
    RETURN_IF_ERROR(AddFolder(folders.prints, Role::kPrint, list, LooseFiles::kNamePeople));
  }
  ASSIGN_OR_RETURN(const Corpus corpus, ReadDoorCorpus(std::move(list), plan, settings));
  SiteTrial trial(corpus, plan, settings);
  RETURN_IF_ERROR(trial.Enrol());
  trial.TryFrames();
  trial.TryPrints();

  report.Open(DoorVerdict(trial.totals()));
  report.Begin(folders.frames, corpus);
  report.Add(TotalsSection(trial.totals()));
  report.Add(trial.Reasons());
  report.Add(trial.OftenRefused());
  report.Add(AppearanceSection(corpus, trial.people(), settings.threads));
  return absl::OkStatus();
}

}  // namespace lintel::eval
