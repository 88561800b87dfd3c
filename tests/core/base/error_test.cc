#include "core/base/error.h"

#include "tests/support/support.h"

namespace lintel {
namespace {

absl::StatusOr<int> Doubled(const absl::StatusOr<int>& input) {
  ASSIGN_OR_RETURN(const int value, input);
  return 2 * value;
}

TEST(Error, KeepsItsCodeAndReasonOnTheWayUp) {
  const absl::Status status = Doubled(NotFound("THING_NOT_FOUND", "Make one.")).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kNotFound);
  EXPECT_EQ(ReasonOf(status), "THING_NOT_FOUND");
  EXPECT_EQ(status.message(), "Make one.");
  EXPECT_EQ(*Doubled(4), 8);
}

}  // namespace
}  // namespace lintel
