#pragma once

#include <cstddef>
#include <memory>

#include "core/base/error.h"
#include "core/base/types.h"
#include "core/model/model.h"

namespace lintel {

// Counts the templates of people and of generic subjects together.
inline constexpr size_t kQuadTreeMaxTemplates = 2048;

// INVALID_ARGUMENT, reason INVALID_OPTIONS, naming the field that is out of range.
absl::Status Validate(const QuadTreeOptions& options);

// The Random Quad-Tree ensemble on pixel templates, with valid options.
//
// The trees' vote picks the first candidate. Scores, the threshold and the other candidates are
// wide LRA's on the same templates, so a match needs the two methods to agree; when they do not,
// the first candidate scores below the second. Generic subjects teach LRA alone.
//
// The ensemble has no increments. Changes and snapshots only share templates; the first search of a
// snapshot fits it, and others that arrive meanwhile wait. See docs/research/classic.md.
std::unique_ptr<Model> MakeRandomQuadTree(const QuadTreeOptions& options);

}  // namespace lintel
