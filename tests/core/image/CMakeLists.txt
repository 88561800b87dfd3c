pkg_check_modules(Encoders REQUIRED IMPORTED_TARGET libheif libwebpmux)

lintel_library(lintel_test_encoders
  SOURCES encoders.cc heic_encoder.cc
  DEPS lintel_image GTest::gtest PkgConfig::Encoders)

lintel_test(image_test
  SOURCES bad_input_test.cc decode_test.cc heic_test.cc samples_test.cc
  DEPS lintel_test_encoders)
