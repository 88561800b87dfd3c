#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/people/people.h"

namespace lintel {

struct Enrolment {
  PersonTarget target;
  DetailsUpdate details;
  // By recipe: one from each of the gallery's EnrolmentRecognizers.
  std::map<std::string, Template> templates;
  Key photo_sha256{};
  bool allow_lookalike = false;
  bool replace = false;
  bool must_exist = false;
  bool unless_removed = false;
  // If the photo is a frame that a door refused: the id of that decision's audit event.
  int64_t refused_event = 0;
  // Optional. Runs first within the write, and fails it if the frame may no longer be enrolled.
  std::function<absl::Status(const State&)> check_frame;

  bool IsOfRefusedFrame() const { return refused_event != 0; }
};

struct Enrolled {
  int64_t revision = 0;
  bool created = false;
  bool photo_added = false;
  int photo_count = 0;
  bool photo_upgraded = false;
};

// The checks that protect the gallery run inside the write, so two desks cannot both enrol one
// face.
absl::StatusOr<Enrolled> Enroll(Engine& engine, const Caller& caller, const Enrolment& enrolment);

}  // namespace lintel
