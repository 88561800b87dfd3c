#pragma once

#include "tools/eval/report.h"
#include "tools/eval/trial.h"

namespace lintel::eval {

Section IncrementsSection();

// Grows the server's LRA model one photo at a time, one round of the people after another. At some
// sizes on the way, adds a row that sets it beside a batch fit of the same photos.
absl::Status MeasureIncrements(const Corpus& corpus, const Trial& trial, Section& section);

}  // namespace lintel::eval
