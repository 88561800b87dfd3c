#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/store/audit_table.h"
#include "core/store/crypto.h"

namespace lintel {

// `from` or `to` is unset if the field had, or now has, no value.
struct FieldChange {
  std::string field;
  std::optional<std::string> from, to;

  bool operator==(const FieldChange&) const = default;
};
using FieldChanges = std::vector<FieldChange>;

// Adds a change unless the two sides are equal.
void NoteChange(FieldChanges& changes, std::string field, std::optional<std::string> from,
                std::optional<std::string> to);

// The part of an audit event that is text. It is sealed under the history key of the person whom it
// is about, so that it is erased with them; failing that under their gallery's, or the site's.
struct EventDetails {
  FieldChanges changes;
  std::string source;  // The import source that made the changes.
  // In Verify: a card's number, or an id that nobody has.
  std::string claimed_id, claimed_card;
  // Of a call whose token was refused.
  std::string refusal_reason, rpc, peer;
  // How many refused calls since the last such event were left out of the log.
  int64_t unrecorded = 0;
  std::string erasure_trace;  // See State::TraceOf.
  int64_t refused_event = 0;  // The decision whose frame was viewed or enrolled.

  bool operator==(const EventDetails&) const = default;
};

// Sets `event.details`, tied to the event's id.
void SealDetails(const EventDetails& details, const Key& key, AuditEvent& event);
// Returns empty details unless the event's were sealed under `key`.
EventDetails OpenDetails(const AuditEvent& event, const Key& key);

}  // namespace lintel
