#pragma once

#include "core/site/person.h"

namespace lintel {

enum class MergeMode {
  kEverything,
  // Applies only changes that take access away, for a row whose id may have passed to somebody
  // else. The changes that are held back still count as new in the next run.
  kOnlyNarrowing,
};

// Applies the fields in which `stated` differs from what the source last said, and records them in
// `entry`. An operator's change to a field thus stands until the source changes that field too. For
// a field that the source has never given, anything but an empty date counts as a change. `entry`
// is one of `person.sources`.
void MergeStatement(const Statement& stated, MergeMode mode, SourceEntry& entry, Person& person);

}  // namespace lintel
