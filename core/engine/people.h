#pragma once

#include <optional>
#include <string>

#include "core/engine/engine.h"

namespace lintel {

// Each field that is set replaces the person's.
struct DetailsUpdate {
  std::optional<std::string> display_name;
  std::optional<Labels> labels;
  std::optional<std::optional<Time>> valid_from;
  std::optional<std::optional<Time>> valid_until;

  PersonDetails AppliedTo(PersonDetails details) const;
};

struct Enrolment {
  std::string gallery_id;
  std::string person_id;
  DetailsUpdate details;
  std::string recipe;  // Of the reader that made `features`.
  Template features;
  Key photo_sha256{};
  bool allow_lookalike = false;
  bool replace = false;
  bool must_exist = false;
};

struct Enrolled {
  int64_t revision = 0;
  bool created = false;
  bool photo_added = false;
  int photo_count = 0;
};

// The checks that protect the gallery run inside the write, so two desks cannot both enrol one
// face.
absl::StatusOr<Enrolled> Enroll(Engine& engine, const Caller& caller, const Enrolment& enrolment);

// These return the revision.
absl::StatusOr<int64_t> UpdatePerson(Engine& engine, const Caller& caller,
                                     const std::string& gallery_id, const std::string& person_id,
                                     const DetailsUpdate& update);
absl::StatusOr<int64_t> DeletePerson(Engine& engine, const Caller& caller,
                                     const std::string& gallery_id, const std::string& person_id);

// Erases those whose gallery's erase_expired_after has passed since their valid_until.
absl::Status EraseExpiredPeople(Engine& engine);

// A person with their templates. The read is audited before anything is returned.
absl::StatusOr<PersonRecord> ExportPerson(Engine& engine, Number token,
                                          const std::string& gallery_id,
                                          const std::string& person_id);

}  // namespace lintel
