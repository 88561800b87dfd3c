lintel_library(lintel_test_support SOURCES main.cc support.cc DEPS lintel_base GTest::gmock)
target_compile_definitions(lintel_test_support PRIVATE
  LINTEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}" LINTEL_BINARY_DIR="${PROJECT_BINARY_DIR}")
