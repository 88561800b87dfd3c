lintel_test(wide_lra_test SOURCES dot_products_test.cc wide_lra_test.cc DEPS lintel_wide_lra opencv_core)
