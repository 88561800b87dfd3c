#include "core/model/wide/dot_products.h"

#include <gtest/gtest.h>

#include <numeric>
#include <vector>

#include "tests/core/model/wide/synthetic_faces.h"

namespace lintel {
namespace {

TEST(DotProducts, EqualPlainSumsAtAwkwardSizesWhereverARowStands) {
  for (const size_t size : {1, 15, 16, 17, 100, 4099}) {
    testing::SyntheticFaces faces(size);
    const Template vector = faces.Direction();
    const std::vector<Template> rows = faces.Photos(faces.Direction(), 9);
    std::vector<const float*> pointers;
    for (const Template& row : rows) {
      pointers.push_back(row.data());
      std::vector<double> products(pointers.size());
      DotProducts(pointers, vector, products.data());
      for (size_t i = 0; i < products.size(); ++i) {
        EXPECT_NEAR(products[i],
                    std::inner_product(vector.begin(), vector.end(), rows[i].begin(), 0.0), 1e-6);
        const float* swapped = vector.data();
        double alone = 0;
        DotProducts({&swapped, 1}, rows[i], &alone);
        EXPECT_EQ(products[i], alone);
      }
    }
  }
}

}  // namespace
}  // namespace lintel
