#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/site/engine.h"

// What operators do to one person. Each write returns the revision.
namespace lintel {

// Whom a write is for.
struct PersonTarget {
  std::string gallery_id;
  std::string person_id;
  int64_t expected_revision = 0;  // Unless 0, the write fails if the person's revision differs.
};

// Finds the target, and checks the writer's reach and the expected revision.
absl::StatusOr<std::shared_ptr<const Person>> FindTarget(const Edit& edit, const Gallery& gallery,
                                                         const PersonTarget& target);

struct DetailsUpdate {
  Statement statement;
  std::vector<std::string> add_cards, remove_cards;

  // Setting valid_until also clears any expiry by an import. A new person gets the defaults of a
  // confined writer: see ApplyConfinement.
  absl::Status ApplyTo(const Edit& edit, Person& person) const;
};

// Creates a person who has no photo yet.
absl::StatusOr<int64_t> CreatePerson(Engine& engine, const Caller& caller,
                                     const PersonTarget& target, const DetailsUpdate& details);
absl::StatusOr<int64_t> UpdatePerson(Engine& engine, const Caller& caller,
                                     const PersonTarget& target, const DetailsUpdate& update);
absl::StatusOr<int64_t> SuspendPerson(Engine& engine, const Caller& caller,
                                      const PersonTarget& target, const std::string& reason);
absl::StatusOr<int64_t> ResumePerson(Engine& engine, const Caller& caller,
                                     const PersonTarget& target);
// `hash_prefix` is the start of the photo's SHA-256, in hexadecimal.
absl::StatusOr<int64_t> DeletePhoto(Engine& engine, const Caller& caller,
                                    const PersonTarget& target, const std::string& hash_prefix);

struct PersonExport {
  Person person;
  std::vector<Template> templates, upgrade_templates;
};

// The read is audited before anything is returned.
absl::StatusOr<PersonExport> ExportPerson(Engine& engine, RecordNumber token,
                                          const PersonTarget& target);

}  // namespace lintel
