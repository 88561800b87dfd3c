#include <gmock/gmock.h>

#include <cstdlib>
#include <iostream>

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  const int result = RUN_ALL_TESTS();
  if (secure_getenv("LINTEL_NO_SKIPS") != nullptr &&
      testing::UnitTest::GetInstance()->skipped_test_count() > 0) {
    std::cerr << "A test was skipped, and LINTEL_NO_SKIPS is set.\n";
    return EXIT_FAILURE;
  }
  return result;
}
