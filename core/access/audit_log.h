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

// Also confines the query to the galleries that `reader` reaches.
absl::StatusOr<AuditQuery> Resolve(const State& state, const Token& reader,
                                   const AuditFilter& filter);

// All the text of an event that can still be read.
struct EventText {
  std::string token, gallery, person, display_name, claimed_person, subject_token;
  EventDetails details;
};
EventText TextOf(const State& state, const AuditEvent& event);

// How a decision's face stood to the person who was nearest to it.
enum class Likeness { kRecognised, kNearMiss, kFar };
Likeness LikenessOf(const AuditEvent& event);

std::string FormatEventId(int64_t id);
absl::StatusOr<int64_t> ParseEventId(const std::string& text);

// Names a record for good, also across a restore, and tells nothing of what it held.
std::string SubjectRef(RecordNumber number, Time created);
// Of what the event changed. Empty for other events.
std::string SubjectRef(const AuditEvent& event);

// A place in the log: just after `event`.
std::string CursorAfter(const AuditEvent& event);
// The last event before a cursor, or with none the log's newest. Its sequence is 0 if there is
// none.
absl::StatusOr<AuditEvent> EventBeforeCursor(Database& database, const std::string& cursor);

}  // namespace lintel
