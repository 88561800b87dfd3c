#pragma once

#include <optional>
#include <string>

#include "core/engine/state.h"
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
};

// Also confines the query to the galleries that `reader` reaches.
absl::StatusOr<AuditQuery> Resolve(const State& state, const Token& reader,
                                   const AuditFilter& filter);

struct AuditNames {
  std::string token, gallery, person, claimed_person, subject_token;
};
AuditNames NamesIn(const State& state, const AuditEvent& event);

std::string FormatEventId(int64_t id);

}  // namespace lintel
