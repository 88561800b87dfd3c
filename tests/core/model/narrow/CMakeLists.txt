lintel_test(narrow_lra_test
  SOURCES batch_fit_test.cc calibration_test.cc kernels_test.cc narrow_lra_test.cc
  DEPS lintel_narrow_lra)
