#pragma once

#include <memory>
#include <vector>

#include "core/base/types.h"
#include "core/model/model.h"
#include "core/model/wide/gram_inverse.h"

namespace lintel {

// A column of X. The model and its snapshots share the values.
struct WideColumn {
  std::shared_ptr<const Template> values;
  RecordNumber person = 0;  // 0 for a generic difference.
};

std::vector<const float*> ValuesOf(const std::vector<WideColumn>& columns);

// `inverse` belongs to these columns, in this order.
std::shared_ptr<const ModelSnapshot> MakeWideSnapshot(std::vector<WideColumn> columns,
                                                      const GramInverse& inverse);

}  // namespace lintel
