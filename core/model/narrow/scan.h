#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/model/narrow/row_table.h"

namespace lintel {

// The indices of the `count` rows with the largest product with `direction`, largest first, and
// the lower person number first among equals. This is the only step that reads every row.
std::vector<size_t> LargestProducts(const RowTable& rows, std::span<const float> direction,
                                    size_t count);

}  // namespace lintel
