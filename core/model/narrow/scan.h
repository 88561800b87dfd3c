#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/model/narrow/row_table.h"

namespace lintel {

// The indices of the `count` rows with the largest product with `direction`, largest first, and
// the lower person number first among equals. This is the only step that reads every row.
//
// It reads the rows' codes, which bound each product from above, and takes the product in double
// precision only where that bound reaches the best so far. So the answer is always that of a scan
// in double precision, whichever the kernel.
std::vector<size_t> LargestProducts(const RowTable& rows, std::span<const float> direction,
                                    size_t count, const CodeKernel& kernel = CodeKernels().back());

}  // namespace lintel
