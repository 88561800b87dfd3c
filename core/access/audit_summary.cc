#include "core/access/audit_summary.h"

#include <algorithm>
#include <unordered_map>

#include "core/access/audit_log.h"
#include "core/store/audit_hours.h"

namespace lintel {
namespace {

constexpr size_t kMostRefusedPeople = 20;

struct Misses {
  RecordNumber gallery = 0;
  RecordNumber person = 0;
  int64_t near_misses = 0;
  int64_t failed_claims = 0;
};

absl::Status CountOutcomes(Database& database, const State& state, const AuditQuery& query,
                           AuditSummary& summary) {
  std::unordered_map<RecordNumber, Outcomes> by_token;
  RETURN_IF_ERROR(VisitDecisionCounts(database, query, [&](const DecisionCount& some) {
    by_token[some.token][some.refusal] += some.count;
    summary.hours[some.hour][some.refusal] += some.count;
  }));
  for (const auto& [number, outcomes] : by_token) {
    const auto* token = state.tokens.Find(number);
    Outcomes& door = summary.doors[token != nullptr ? (*token)->name : ""];
    for (const auto& [refusal, count] : outcomes) {
      door[refusal] += count;
      summary.total[refusal] += count;
    }
  }
  return absl::OkStatus();
}

absl::Status FindOftenRefused(Database& database, const State& state, const AuditQuery& query,
                              AuditSummary& summary) {
  std::unordered_map<RecordNumber, Misses> by_person;
  RETURN_IF_ERROR(VisitMisses(database, query, [&](const AuditEvent& event) {
    const bool claimed = event.claimed != 0;
    // Migrated events name the nearest person even for a face that was nothing like them.
    if (!claimed && LikenessOf(event) == Likeness::kFar) return;
    const RecordNumber person = claimed ? event.claimed : event.subject;
    Misses& misses = by_person.try_emplace(person, Misses{event.gallery, person}).first->second;
    ++(claimed ? misses.failed_claims : misses.near_misses);
  }));
  std::vector<Misses> ranked;
  ranked.reserve(by_person.size());
  for (const auto& [person, misses] : by_person) ranked.push_back(misses);
  std::ranges::sort(ranked, {}, [](const Misses& misses) {
    return std::pair(-(misses.near_misses + misses.failed_claims), misses.person);
  });
  for (const Misses& misses : ranked) {
    if (summary.often_refused.size() == kMostRefusedPeople) break;
    const auto* gallery = state.galleries.Find(misses.gallery);
    const Person* person = gallery != nullptr ? (*gallery)->PersonNumbered(misses.person) : nullptr;
    if (person == nullptr) continue;
    summary.often_refused.push_back({(*gallery)->record.id, person->id,
                                     person->details.display_name, misses.near_misses,
                                     misses.failed_claims});
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<AuditSummary> Summarize(Database& database, const State& state,
                                       const AuditQuery& query) {
  AuditSummary summary;
  RETURN_IF_ERROR(database.InTransaction(Database::Access::kRead, [&] {
    RETURN_IF_ERROR(CountOutcomes(database, state, query, summary));
    return FindOftenRefused(database, state, query, summary);
  }));
  return summary;
}

}  // namespace lintel
