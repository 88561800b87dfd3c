#pragma once

#include <string>
#include <vector>

#include "core/site/engine.h"

// A backup lacks the erasures, suspensions and revocations that came after it. A replay repeats
// them from a copy of the audit log that was kept elsewhere.
namespace lintel {

// What a follower of the log saw of one event.
struct LoggedEvent {
  Action action = Action::kIdentify;
  std::string subject_ref;
  std::string gallery_id, person_id;
  std::string source;
  std::optional<Key> erasure_trace;
  FieldChanges changes;
};

struct Replayed {
  int64_t revision = 0;
  int64_t people_erased = 0;
  int64_t people_restricted = 0;
  int64_t tokens_revoked = 0;
  int64_t galleries_erased = 0;
  int64_t generic_subjects_erased = 0;
  int64_t doors_locked_down = 0;
};

// Repeats, in one write, whatever `events` took away and did not give back. It grants nothing.
// `events` are oldest first. Fails unless a restore awaits confirmation.
absl::StatusOr<Replayed> ReplayAuditEvents(Engine& engine, RecordNumber token,
                                           const std::vector<LoggedEvent>& events);

}  // namespace lintel
