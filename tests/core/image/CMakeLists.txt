pkg_check_modules(Encoders REQUIRED IMPORTED_TARGET libheif libwebpmux)

lintel_test(image_test
  SOURCES bad_input_test.cc decode_test.cc encoders.cc figures_test.cc heic_encoder.cc heic_test.cc
    samples_test.cc
  DEPS lintel_image PkgConfig::Encoders)
