#include "core/site/event_details.h"

#include <utility>

#include "stored.pb.h"

namespace lintel {

void NoteChange(FieldChanges& changes, std::string field, std::optional<std::string> from,
                std::optional<std::string> to) {
  if (from != to) changes.push_back({std::move(field), std::move(from), std::move(to)});
}

void SealDetails(const EventDetails& details, const Key& key, AuditEvent& event) {
  if (details == EventDetails()) return;
  stored::EventDetails out;
  for (const FieldChange& change : details.changes) {
    stored::FieldChange& added = *out.add_changes();
    added.set_field(change.field);
    if (change.from) added.set_from(*change.from);
    if (change.to) added.set_to(*change.to);
  }
  out.set_source(details.source);
  out.set_claimed_id(details.claimed_id);
  out.set_claimed_card(details.claimed_card);
  out.set_refusal_reason(details.refusal_reason);
  out.set_rpc(details.rpc);
  out.set_peer(details.peer);
  out.set_unrecorded(details.unrecorded);
  out.set_erasure_trace(details.erasure_trace);
  out.set_refused_event(details.refused_event);
  event.details = Seal(key, std::to_string(event.id), out.SerializeAsString());
}

EventDetails OpenDetails(const AuditEvent& event, const Key& key) {
  stored::EventDetails in;
  if (!in.ParseFromString(Unseal(key, std::to_string(event.id), event.details).value_or(""))) {
    return {};
  }
  EventDetails details{.source = in.source(),
                       .claimed_id = in.claimed_id(),
                       .claimed_card = in.claimed_card(),
                       .refusal_reason = in.refusal_reason(),
                       .rpc = in.rpc(),
                       .peer = in.peer(),
                       .unrecorded = in.unrecorded(),
                       .erasure_trace = in.erasure_trace(),
                       .refused_event = in.refused_event()};
  for (const stored::FieldChange& change : in.changes()) {
    details.changes.push_back({change.field(),
                               change.has_from() ? std::optional(change.from()) : std::nullopt,
                               change.has_to() ? std::optional(change.to()) : std::nullopt});
  }
  return details;
}

}  // namespace lintel
