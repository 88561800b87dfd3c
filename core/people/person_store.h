#pragma once

#include <string>

#include "core/site/engine.h"

// The one way in which a person is stored or erased, within a write. Every caller thus gets the
// same checks, and the audit log learns what changed.
namespace lintel {

// A record that is not stored until SavePerson.
PersonRecord NewPerson(const Edit& edit, const std::string& id);
// Returns `person` with their templates, which are read from the store.
absl::StatusOr<PersonRecord> LoadPerson(Edit& edit, const Person& person);

// For the audit log. As in the API, valid_until is the person's Expiry().
FieldChanges ChangesBetween(const Person& before, const Person& after);

// Fails if somebody other than `person` has the card.
absl::Status CheckCardIsFree(const Token* writer, const Gallery& gallery, const Person& person,
                             const std::string& card);

// Does nothing if the person is unchanged. `origin` goes into the audit event: the source of an
// import, or the refused event whose frame is enrolled.
absl::Status SavePerson(Edit& edit, const Gallery& gallery, PersonRecord record, Action action,
                        EventDetails origin = {});

// Leaves a trace of their id: see State::TraceOf.
absl::Status ErasePerson(Edit& edit, const Gallery& gallery, const Person& person, Action action);
absl::Status LeaveTrace(Edit& edit, const Gallery& gallery, const Key& trace);

}  // namespace lintel
