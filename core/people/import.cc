#include "core/people/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>
#include <string_view>
#include <thread>
#include <utility>

#include "core/people/galleries.h"
#include "core/people/person_store.h"
#include "core/site/validation.h"

namespace lintel {
namespace {

constexpr size_t kMaxImportEntries = 100'000;
constexpr size_t kPeoplePerImportWrite = 100;
constexpr size_t kMaxFilters = 64;
constexpr size_t kMaxConfirmedSources = 256;

// An entry that needs a write, or has an outcome to report.
struct ImportTask {
  const ImportEntry* entry;
  bool writes;
  ImportOutcome outcome;
  std::optional<ImportOutcome> eventual_outcome;
};

absl::Status CheckRun(const ImportRun& run) {
  RETURN_IF_ERROR(CheckName("source", run.source));
  RETURN_IF_ERROR(
      CheckRange("The number of entries", std::ssize(run.entries), 1, kMaxImportEntries));
  RETURN_IF_ERROR(CheckRange("The number of filters", std::ssize(run.filters), 0, kMaxFilters));
  for (const std::string& filter : run.filters) {
    RETURN_IF_ERROR(CheckLength("A filter's name", filter, 0, 256));
  }
  std::set<std::string_view> ids;
  for (const ImportEntry& entry : run.entries) {
    if (ids.insert(entry.id).second) continue;
    return InvalidArgument("INVALID_FIELD",
                           fmt::format("Two entries have the id \"{}\". Join them into one.",
                                       entry.id.substr(0, 256)));
  }
  return absl::OkStatus();
}

bool IsFirstRunAfterFormat1(const ImportRun& run, const GalleryRecord& gallery) {
  return gallery.last_format1_number != 0 &&
         (std::ranges::count(gallery.confirmed_sources, run.source) == 0 ||
          (run.sync && run.source == kDefaultSource && !gallery.format1_people_synced));
}

absl::Status MarkAsConfirmed(Edit& edit, const ImportRun& run) {
  ASSIGN_OR_RETURN(const auto gallery, edit.state.FindGallery(run.gallery_id));
  GalleryRecord record = gallery->record;
  std::vector<std::string>& sources = record.confirmed_sources;
  std::erase(sources, run.source);
  if (sources.size() == kMaxConfirmedSources) sources.erase(sources.begin());
  sources.push_back(run.source);
  record.format1_people_synced |= run.sync && run.source == kDefaultSource;
  return SaveGallery(edit, gallery->number, record);
}

bool ChangesAnybody(const Gallery& gallery, const ImportTask& task) {
  const Person* person = gallery.PersonWithId(task.entry->id);
  const auto is_new = [&](int photo) {
    return person->FindPhoto(*task.entry->photos[photo]) == nullptr;
  };
  return task.outcome.effect == ImportEffect::kAdded || !task.outcome.changes.empty() ||
         std::ranges::any_of(task.outcome.photos_wanted, is_new);
}

// A file that was cut off, or a filter that no longer fits, must not lock out the building. Drops
// the expiries from `tasks` if there are too many. Expiries that come from a row, rather than from
// a missing row, are kept if they alone are within the limit.
absl::Status HoldBackMassExpiry(std::vector<ImportTask>& tasks, size_t members) {
  const auto expires = [](const ImportTask& t) {
    return t.outcome.effect == ImportEffect::kExpired;
  };
  const auto by_row = [&](const ImportTask& t) {
    return expires(t) && t.entry->row != ImportRow::kMissing;
  };
  const size_t usual = std::max<size_t>(5, std::min(members / 10, 50 + members / 100));
  const size_t all = std::ranges::count_if(tasks, expires);
  if (all <= usual) return absl::OkStatus();
  const bool rows_go_ahead = std::cmp_less_equal(std::ranges::count_if(tasks, by_row), usual);
  const size_t held = std::erase_if(
      tasks, [&](const ImportTask& t) { return expires(t) && !(rows_go_ahead && by_row(t)); });
  return FailedPrecondition(
      "TOO_MANY_EXPIRIES",
      fmt::format("{} of {} people would expire, where up to {} is usual, so {} were left as they "
                  "are. Check that the file is whole. If it is right, run it again with --force.",
                  all, members, usual, held));
}

absl::Status StoreBatch(Edit& edit, const ImportRun& run, const ImportPlanner& planner,
                        RecordNumber gallery_number, std::span<ImportTask> batch) {
  const auto* found = edit.state.galleries.Find(gallery_number);
  if (found == nullptr) return GalleryChanged();
  const Gallery& gallery = **found;
  for (ImportTask& task : batch) {
    if (!task.writes) continue;
    PersonPlan plan = planner.Plan(edit.state, gallery, *task.entry, edit.now);
    task.outcome = std::move(plan.outcome);
    if (!plan.after) continue;
    const bool is_new = plan.after->number == 0;
    PersonRecord record = NewPerson(edit, task.entry->id);
    if (is_new) {
      record.person.details = std::move(plan.after->details);
      record.person.sources = std::move(plan.after->sources);
    } else {
      ASSIGN_OR_RETURN(record, LoadPerson(edit, *plan.after));
    }
    RETURN_IF_ERROR(SavePerson(edit, gallery, std::move(record),
                               is_new ? Action::kCreatePerson : Action::kUpdatePerson,
                               {.source = run.source}));
  }
  return absl::OkStatus();
}

bool IsWorthReporting(const ImportOutcome& outcome) {
  return outcome.effect != ImportEffect::kNone || !outcome.photos_wanted.empty() ||
         !outcome.problem.ok();
}

// The list's own entries, and then one for each person whom it no longer lists.
std::vector<ImportTask> PlanTasks(const State& state, const Gallery& gallery, const ImportRun& run,
                                  const ImportPlanner& planner, Time now) {
  std::vector<ImportTask> tasks;
  for (const std::vector<ImportEntry>* entries : {&run.entries, &planner.missing()}) {
    for (const ImportEntry& entry : *entries) {
      PersonPlan plan = planner.Plan(state, gallery, entry, now);
      if (!plan.after && !IsWorthReporting(plan.outcome)) continue;
      tasks.push_back({&entry, plan.after.has_value(), std::move(plan.outcome),
                       std::move(plan.eventual_outcome)});
    }
  }
  return tasks;
}

// The source's people who have not expired.
size_t CountMembers(const Gallery& gallery, const ImportPlanner& planner, Time now) {
  size_t members = 0;
  gallery.people.ForEach([&](const auto& person) {
    if (planner.Owns(gallery, *person) && !person->HasExpired(now)) ++members;
  });
  return members;
}

// One write for each batch of tasks. A dry run only reports.
absl::Status StoreAndReport(Engine& engine, RecordNumber token, const ImportRun& run,
                            const ImportPlanner& planner, RecordNumber gallery_number,
                            std::span<ImportTask> tasks, const ImportReporter& report) {
  for (std::span<ImportTask> rest = tasks; !rest.empty();) {
    const std::span<ImportTask> batch = rest.first(std::min(rest.size(), kPeoplePerImportWrite));
    rest = rest.subspan(batch.size());
    if (!run.dry_run && std::ranges::any_of(batch, &ImportTask::writes)) {
      const auto store = [&](Edit& edit) {
        return StoreBatch(edit, run, planner, gallery_number, batch);
      };
      RETURN_IF_ERROR(engine.Write({.token = token}, store).status());
      // A mutex is not fair: without a gap, the next batch would take it again at once.
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    std::vector<ImportOutcome> outcomes;
    for (ImportTask& task : batch) {
      if (run.dry_run && task.eventual_outcome) task.outcome = *std::move(task.eventual_outcome);
      if (IsWorthReporting(task.outcome)) outcomes.push_back(std::move(task.outcome));
    }
    RETURN_IF_ERROR(report(outcomes));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ImportSummary> ImportPeople(Engine& engine, RecordNumber token, ImportRun run,
                                           const ImportReporter& report) {
  RETURN_IF_ERROR(CheckRun(run));
  RETURN_IF_ERROR(engine.CatchUp());
  const std::shared_ptr<const State> state = engine.state();
  const Time now = engine.Now();
  ASSIGN_OR_RETURN(const auto gallery, state->FindGallery(run.gallery_id));
  const bool first_run = IsFirstRunAfterFormat1(run, gallery->record);
  const bool unconfirmed = first_run && !run.confirm;
  run.confirm |= first_run;  // So that the preview shows all that confirming would do.

  const ImportPlanner planner(run, *gallery);
  std::vector<ImportTask> tasks = PlanTasks(*state, *gallery, run, planner, now);

  ImportSummary summary;
  if (unconfirmed &&
      std::ranges::any_of(tasks, [&](auto& t) { return ChangesAnybody(*gallery, t); })) {
    run.dry_run = true;
    summary.problem = FailedPrecondition(
        "CONFIRMATION_NEEDED",
        "Release 1.0 made this gallery, and did not note whom operators had barred, erased or "
        "added by hand. Nothing was changed. Check the list, then run it again with --confirm.");
  } else if (!run.force) {
    summary.problem = HoldBackMassExpiry(tasks, CountMembers(*gallery, planner, now));
    // If the file was cut off, so perhaps was its last row, with that person's end date.
    std::erase_if(tasks, [&](const ImportTask& task) {
      return !summary.problem.ok() && task.entry->may_be_cut &&
             task.outcome.effect != ImportEffect::kExpired;
    });
  }

  RETURN_IF_ERROR(StoreAndReport(engine, token, run, planner, gallery->number, tasks, report));
  if (first_run && !run.dry_run && summary.problem.ok()) {
    const auto mark = [&](Edit& edit) { return MarkAsConfirmed(edit, run); };
    RETURN_IF_ERROR(engine.Write({.token = token}, mark).status());
  }
  summary.revision = engine.state()->head.revision;
  return summary;
}

}  // namespace lintel
