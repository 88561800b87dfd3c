#pragma once

#include <string>

#include "core/site/engine.h"

// The one way in which a person is stored or erased, within a write. Every caller thus gets the
// same checks, and the audit log learns what changed.
namespace lintel {

// Not stored yet.
PersonRecord NewPerson(const Edit& edit, const std::string& id);
// With their templates.
absl::StatusOr<PersonRecord> LoadPerson(Edit& edit, const Person& person);

// As the API shows a person: valid_until is their Expiry().
FieldChanges ChangesBetween(const Person& before, const Person& after);

// Fails if somebody other than `person` has the card.
absl::Status CheckCardIsFree(const Token* writer, const Gallery& gallery, const Person& person,
                             const std::string& card);

// Does nothing if they are unchanged. `origin` has the source of an import, or the refused event
// whose frame is enrolled.
absl::Status SavePerson(Edit& edit, const Gallery& gallery, PersonRecord record, Action action,
                        EventDetails origin = {});

// Leaves a trace of their id: see State::TraceOf.
absl::Status ErasePerson(Edit& edit, const Gallery& gallery, const Person& person, Action action);
absl::Status LeaveTrace(Edit& edit, const Gallery& gallery, const Key& trace);

}  // namespace lintel
