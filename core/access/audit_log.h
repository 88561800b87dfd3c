#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/site/event_details.h"
#include "core/site/state.h"
#include "core/store/audit_table.h"

// The audit table holds numbers. These translate names into them and back, through the present
// state, in which an erased person has no name.
namespace lintel {

// Empty and unset fields match everything.
struct AuditFilter {
  std::string gallery_id;
  std::string person_id;
  std::string token_name;
  std::string event_id;
  std::optional<Time> start, end;
  std::vector<Action> actions;
  std::vector<Decision> decisions;
  std::vector<Refusal> refusals;
};

// Turns the filter's names into numbers, and limits the query to the galleries that `reader` may
// see.
absl::StatusOr<AuditQuery> Resolve(const State& state, const Token& reader,
                                   const AuditFilter& filter);

// All the text of an event that can still be read.
struct EventText {
  std::string token, gallery, person, display_name, claimed_person, subject_token;
  EventDetails details;
};
EventText TextOf(const State& state, const AuditEvent& event);

// How close a decision's face came to the best-scoring person.
enum class Likeness { kRecognised, kNearMiss, kFar };
Likeness LikenessOf(const AuditEvent& event);

std::string FormatEventId(int64_t id);
absl::StatusOr<int64_t> ParseEventId(const std::string& text);

// A permanent id for a record, unique even across a restore, that reveals none of its contents.
std::string SubjectRef(RecordNumber number, Time created);
// The ref of the record that the event changed. Empty if it changed none.
std::string SubjectRef(const AuditEvent& event);

// A place in the log: just after `event`.
std::string CursorAfter(const AuditEvent& event);
// The last event before `cursor`, or the log's newest if `cursor` is empty. If there is no such
// event, the result's sequence is 0.
absl::StatusOr<AuditEvent> EventBeforeCursor(Database& database, const std::string& cursor);

}  // namespace lintel
