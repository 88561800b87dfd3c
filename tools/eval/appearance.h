#pragma once

#include <map>
#include <string>

#include "tools/eval/corpus.h"
#include "tools/eval/report.h"

namespace lintel::eval {

// How one person fared.
struct PersonOutcome {
  size_t enrolments = 0, enrolments_refused = 0;
  size_t tries = 0, admitted = 0;
  size_t tries_as_stranger = 0, admitted_as_stranger = 0;
};

// Sums the outcomes by skin tone and by beard. Both are estimated from the pixels of each person's
// photos in `corpus`, so light and white balance move them. Has no rows if the photos are grey.
Section AppearanceSection(const Corpus& corpus, const std::map<std::string, PersonOutcome>& people,
                          int threads);

}  // namespace lintel::eval
