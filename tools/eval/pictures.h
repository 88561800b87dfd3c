#pragma once

#include "tools/eval/report.h"
#include "tools/eval/trial.h"

// Both take a trial on pixel features.

namespace lintel::eval {

// The first people's rows of W, for LRA and, with generic subjects, for LRA-GL.
Section BasisPictures(const Corpus& corpus, Trial trial);

// The ensemble's trees, over the template that they grew from.
Section TreePictures(const Trial& trial);

}  // namespace lintel::eval
