#pragma once

#include <cstddef>
#include <memory>

#include "core/model/model.h"

namespace lintel {

// The stranger rates that the threshold was measured at.
inline constexpr double kWideMinRate = 0.001;
inline constexpr double kWideMaxRate = 0.1;

// The threshold is estimated from how the members score against each other, which needs this many.
// A smaller gallery ranks people, but never matches.
inline constexpr size_t kWideMinPeople = 10;

// Counts the templates of people and of generic subjects together. The limit is also never more
// than 3/4 of the template's size.
inline constexpr size_t kWideMaxTemplates = 3072;

// LRA and LRA-GL where templates are longer than the gallery (LBP, Gabor, pixel). Each photo is a
// column of X whose target in Y is its person's indicator; each generic difference is a column with
// a target of zero. A person's score is their response Y X+ q. Templates have unit length.
//
// A change costs N p + N^2 and a search N p. See docs/research/classic.md.
std::unique_ptr<Model> MakeWideLra(size_t template_size);

}  // namespace lintel
