lintel_test(base_test SOURCES error_test.cc time_test.cc DEPS lintel_base)
