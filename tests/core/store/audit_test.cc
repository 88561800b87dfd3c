// The log's queries and its hourly counts, against a plain list of the events.
#include <algorithm>
#include <map>
#include <random>
#include <tuple>

#include "core/store/audit_hours.h"
#include "tests/core/store/store_fixture.h"

namespace lintel::testing {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

constexpr Time kLogStart(hours(500'000));

template <typename Value>
bool IsAnyOf(Value value, const std::vector<Value>& list) {
  return std::ranges::count(list, value) > 0;
}

bool Fits(const AuditEvent& event, const AuditQuery& query) {
  return (!query.person || event.subject == query.person || event.claimed == query.person) &&
         (!query.tokens || IsAnyOf(event.token, *query.tokens)) &&
         (!query.galleries || IsAnyOf(event.gallery, *query.galleries)) &&
         (query.actions.empty() || IsAnyOf(event.action, query.actions)) &&
         (query.decisions.empty() || IsAnyOf(event.decision, query.decisions)) &&
         (query.refusals.empty() || IsAnyOf(event.refusal, query.refusals)) &&
         (!query.start || event.time >= *query.start) && (!query.end || event.time < *query.end);
}

class AuditTest : public StoreTest {
 protected:
  int64_t Below(int64_t bound) { return static_cast<int64_t>(random() % bound); }

  // Often on the hour. Some come hours late, as from a queue or a replica whose clock is behind.
  AuditEvent RandomEvent() {
    now += minutes(Below(3) * 5);
    const std::array refusals = {Refusal::kNone, Refusal::kBlurred, Refusal::kUnknownFace,
                                 Refusal::kTooCloseToCall, Refusal::kNotTheClaimedPerson};
    AuditEvent event{.id = static_cast<int64_t>(random()),
                     .time = now - hours(Below(10) == 0 ? Below(4) : 0),
                     .action = Below(5) == 0 ? Action::kEnroll : Action::kVerify,
                     .token = 1 + Below(4),
                     .gallery = 10 + Below(2),
                     .subject = Below(4),
                     .claimed = Below(4) - 1};
    if (event.action == Action::kEnroll) return event;
    event.refusal = refusals[Below(refusals.size())];
    event.decision = event.refusal == Refusal::kNone ? Decision::kMatch : Decision::kNoMatch;
    return event;
  }

  void AppendSome() {
    ASSERT_OK(Write([&](Transaction& store) {
      // A repeated event, as when a commit that reported failure had succeeded.
      if (!log.empty()) RETURN_IF_ERROR(store.Audit(log.back()));
      for (int64_t i = Below(30); i > 0; --i) {
        RETURN_IF_ERROR(store.Audit(log.emplace_back(RandomEvent())));
      }
      return absl::OkStatus();
    }));
  }

  void PruneBefore(Time time) {
    ASSERT_OK(Write([&](Transaction& store) { return store.Prune(time, time).status(); }));
    std::erase_if(log, [&](const AuditEvent& event) { return event.time < time; });
  }

  Time RandomTime() {
    return kLogStart + minutes(15 * Below(4 * ((now - kLogStart) / hours(1) + 2)));
  }

  AuditQuery RandomRange() {
    AuditQuery query{.start = RandomTime(), .end = RandomTime()};
    if (query.start > query.end) std::swap(query.start, query.end);
    if (Below(2) == 0) query.tokens = {1 + Below(5), 1 + Below(5)};
    if (Below(3) == 0) query.galleries = {10 + Below(2)};
    return query;
  }

  void ExpectPagesOf(AuditQuery query) {
    std::vector<int64_t> expected;
    for (const AuditEvent& event : log) {
      if (Fits(event, query)) expected.insert(expected.begin(), event.id);
    }
    std::vector<int64_t> found;
    query.limit = 1 + Below(40);
    while (true) {
      const std::vector<AuditEvent> page = Must(ReadAudit(*database, query));
      ASSERT_LE(page.size(), query.limit);
      for (const AuditEvent& event : page) found.push_back(event.id);
      if (page.size() < query.limit) break;
      query.before = page.back().sequence;
    }
    EXPECT_EQ(found, expected);
  }

  void ExpectCountsOf(const AuditQuery& query) {
    std::map<std::tuple<Time, RecordNumber, Refusal>, int64_t> expected;
    int64_t misses = 0;
    for (const AuditEvent& event : log) {
      if (event.decision == Decision::kNone || !Fits(event, query)) continue;
      ++expected[{std::chrono::floor<hours>(event.time), event.token, event.refusal}];
      const bool searched = event.refusal != Refusal::kNone && event.refusal != Refusal::kBlurred;
      if (searched && (event.subject > 0 || event.claimed > 0)) ++misses;
    }
    decltype(expected) counted;
    ASSERT_OK(VisitDecisionCounts(*database, query, [&](const DecisionCount& some) {
      counted[{some.hour, some.token, some.refusal}] += some.count;
    }));
    EXPECT_EQ(counted, expected);
    ASSERT_OK(VisitMisses(*database, query, [&](const AuditEvent&) { --misses; }));
    EXPECT_EQ(misses, 0);
  }

  void ExpectRandomQueries() {
    ExpectCountsOf(RandomRange());
    ExpectCountsOf({.start = Time(), .end = now + hours(2)});
    AuditQuery query = RandomRange();
    if (Below(2) == 0) query.start.reset();
    if (Below(2) == 0) query.end.reset();
    if (Below(4) == 0) query.person = 1 + Below(3);
    if (Below(4) == 0) query.actions = {Action::kEnroll, Action::kBackup};
    if (Below(4) == 0) query.decisions = {Decision::kNoMatch};
    if (Below(4) == 0) query.refusals = {Refusal::kBlurred, Refusal::kUnknownFace};
    ExpectPagesOf(query);
  }

  int64_t CountedHoursBefore(Time time) {
    int64_t rows = 0;
    EXPECT_OK(database->Query("SELECT count(*) FROM audit_hours WHERE hour < $1",
                              {time.time_since_epoch() / hours(1)}, [&](Row row) {
                                rows = AsInt(row[0]);
                                return absl::OkStatus();
                              }));
    return rows;
  }

  std::mt19937_64 random{7};
  Time now = kLogStart;
  std::vector<AuditEvent> log;
};

TEST_F(AuditTest, QueriesAndCountsAgreeWithTheEventsThroughPruning) {
  for (int round = 1; round <= 60; ++round) {
    AppendSome();
    if (round % 10 == 0) PruneBefore(now - hours(12) - minutes(Below(60)));
    for (int i = 0; i < 5; ++i) ExpectRandomQueries();
  }
}

TEST_F(AuditTest, CountingAfreshGivesTheSame) {
  for (int round = 0; round < 20; ++round) AppendSome();
  ASSERT_OK(database->Run("DELETE FROM audit_hours"));
  ASSERT_OK(CountAllEvents(*database));
  for (int i = 0; i < 50; ++i) ExpectRandomQueries();
}

TEST_F(AuditTest, CountsGoWithTheirEvents) {
  for (int round = 0; round < 20; ++round) AppendSome();
  const Time middle = kLogStart + hours(10);
  ASSERT_GT(CountedHoursBefore(middle), 0);
  PruneBefore(middle);
  EXPECT_EQ(CountedHoursBefore(middle), 0);
  PruneBefore(now + minutes(1));
  EXPECT_EQ(CountedHoursBefore(now + hours(2)), 0);
}

}  // namespace
}  // namespace lintel::testing
