#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "core/model/model.h"
#include "core/model/narrow/calibration.h"

namespace lintel {

// A person takes one row however many photos they have, and so does each generic image.
inline constexpr size_t kMaxNarrowRows = 2'000'000;

// `row_sum` is the sum of the people's rows.
GalleryTraits TraitsOf(size_t people, std::span<const double> row_sum, size_t generic_images);

// LRA with generic learning for templates of a few hundred values, such as embeddings. A write
// costs template_size^2 whatever the gallery's size, and a search is one scan of the rows.
// docs/research/decision.md explains the model and its rule.
std::unique_ptr<Model> MakeNarrowLra(size_t template_size, const Calibration& calibration);

}  // namespace lintel
