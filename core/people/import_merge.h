#pragma once

#include "core/site/person.h"

namespace lintel {

enum class MergeMode {
  kEverything,
  // For a row that may be about somebody else by now. What is held back still counts as a change in
  // the next run.
  kOnlyNarrowing,
};

// Applies what `stated` changes against what the source last said, and remembers it. An operator's
// change to a field thus stands until the source changes that field too. Of a field that the source
// has never spoken of, anything but an empty date counts as a change. `entry` is one of
// `person.sources`.
void MergeStatement(const Statement& stated, MergeMode mode, SourceEntry& entry, Person& person);

}  // namespace lintel
