#pragma once

#include <cstddef>
#include <span>

namespace lintel {

enum class MatrixPart { kWhole, kLowerTriangle };

// C += A B', where A and B have `depth` columns and all three are stored column by column. With
// kLowerTriangle, what lies above C's diagonal is left meaningless.
//
// Eigen picks its instructions when it is compiled, which for a portable binary means SSE2. This
// picks at run time, and is most of the cost of start-up and of scoring a shortlist.
void AddOuterProducts(std::span<const double> a, std::span<const double> b, size_t depth,
                      MatrixPart part, std::span<double> c);

}  // namespace lintel
