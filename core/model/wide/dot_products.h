#pragma once

#include <span>

namespace lintel {

// products[i] = rows[i] . vector, with the widest instructions that the CPU has.
//
// A product is rounded the same way wherever its row stands and whichever of the two is the row, so
// a Gram matrix that grew by increments equals, bit for bit, one that was made at once.
void DotProducts(std::span<const float* const> rows, std::span<const float> vector,
                 double* products);

}  // namespace lintel
